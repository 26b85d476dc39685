#include "core/workspace/RemoteCopy.h"

#include "sandbox/base/System.h"

#include <QDir>

namespace paddock {

bool isPrivateWorkspace(const Paths &paths, const QString &workspace)
{
    return QFileInfo(workspace).dir() == QDir(paths.workspaces());
}

QString remoteCopyFile(const QString &workspace)
{
    return workspace + ".remote";
}

std::optional<RemoteCopy> remoteCopyOf(const QString &workspace)
{
    const auto json = loadFile(remoteCopyFile(workspace)).and_then(parseJson);
    return json ? std::optional(fromJson<RemoteCopy>(*json)) : std::nullopt;
}

} // namespace paddock
