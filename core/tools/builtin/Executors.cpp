#include "core/tools/builtin/Executors.h"

#include "core/workspace/Finder.h"
#include "sandbox/client/Sandbox.h"

#include <QDir>

namespace paddock::builtin {

qsizetype maxCharacters(const Invocation &call)
{
    return call.sandbox->spec().limits.outputCharacters;
}

QString shownPath(const Invocation &call, const QString &path)
{
    const SandboxInfo &info = call.sandbox->info();
    QString clean = QDir::cleanPath(path);
    for (const QString &workspace : {info.workspace, info.shownWorkspace()}) {
        if (clean.isEmpty() || clean == workspace)
            return ".";
        if (clean.startsWith(workspace + '/'))
            return clean.mid(workspace.size() + 1);
    }
    return clean;
}

QString versionOf(const QString &sha256)
{
    constexpr qsizetype digits = 16;
    return sha256.left(digits);
}

Task<Result<secrets::Screen>> screenFor(Invocation call, QStringList paths, bool all)
{
    if (!call.finder)
        co_return secrets::Screen().withGiven(call.secrets);
    const secrets::Screen known = call.finder->screen();
    wire::Strings wanted;
    for (const QString &path : paths) {
        if (std::string shown = shownPath(call, path).toStdString();
            all || known.isOfInterest(shown) || known.isRevealed(shown))
            wanted.push_back(std::move(shown));
    }
    co_return co_await call.finder->update(std::move(wanted), call.cancel);
}

QString counted(qint64 count, const QString &one, const QString &many)
{
    return QString::number(count) + ' ' + (count == 1 ? one : many.isEmpty() ? one + 's' : many);
}

void addNote(QString &text, const QString &note)
{
    if (!text.isEmpty() && !text.endsWith('\n'))
        text += '\n';
    text += '[' + note + ']';
}

} // namespace paddock::builtin
