#include "core/tools/builtin/Executors.h"

#include "sandbox/client/Sandbox.h"

#include <QDir>

namespace paddock::builtin {

qsizetype maxCharacters(const Invocation &call)
{
    return call.sandbox->spec().limits.outputCharacters;
}

QString shownPath(const Invocation &call, const QString &path)
{
    const QString workspace = call.sandbox->info().workspace;
    const QString clean = QDir::cleanPath(path);
    if (clean.isEmpty() || clean == workspace)
        return ".";
    return clean.startsWith(workspace + '/') ? clean.mid(workspace.size() + 1) : clean;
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
