#include "tests/support/core/Calls.h"

#include "base/System.h"

namespace paddock::test {

namespace {

void collectDescendants(const QString &pid, const QByteArray &text, QList<qint64> &found)
{
    const QDir tasks("/proc/" + pid + "/task");
    for (const QString &task : tasks.entryList(QDir::Dirs | QDir::NoDotAndDotDot)) {
        const QString children = loadFile(tasks.filePath(task + "/children")).value_or(QByteArray());
        for (const QString &child : children.split(' ', Qt::SkipEmptyParts)) {
            if (loadFile("/proc/" + child + "/cmdline").value_or(QByteArray()).contains(text))
                found.append(child.toLongLong());
            collectDescendants(child, text, found);
        }
    }
}

} // namespace

QString callOnce(Rig &rig, const QString &tool, const QJsonObject &input)
{
    rig.model.call(tool, input);
    rig.model.say("Done.");
    const event::End end = rig.prompt();
    if (end.reason == EndReason::Finished)
        return rig.model.lastRequest().lastToolResult();
    return QString('(' + nameOf(end.reason) + ") " + (end.reason == EndReason::Paused ? "" : end.message))
        .trimmed();
}

QString runScript(Rig &rig, const QString &code)
{
    return callOnce(rig, "JavaScript", {{"code", code}});
}

QList<qint64> descendantsNamed(const QByteArray &text)
{
    QList<qint64> found;
    collectDescendants(QString::number(QCoreApplication::applicationPid()), text, found);
    return found;
}

} // namespace paddock::test
