#pragma once

#include "base/Async.h"
#include "base/Result.h"

#include <QDeadlineTimer>
#include <QStringList>

namespace paddock {

class FileSource;

// The best matches first: those whose letters come together, start words, and lie in the file's name.
// With nothing typed, the paths nearest the top. This blocks.
QStringList bestPaths(const QStringList &paths, const QString &typed, qsizetype limit);

// The workspace's files as they are now, without those that git ignores. Listed when first asked for.
class PathIndex : public QObject {
public:
    explicit PathIndex(FileSource &source);

    Task<Result<QStringList>> match(QString typed, qsizetype limit);

private:
    FileSource &m_source;
    std::optional<Deferred<Result<QStringList>>> m_paths;
    QDeadlineTimer m_fresh;
};

} // namespace paddock
