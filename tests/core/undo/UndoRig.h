#pragma once

#include "core/undo/Undo.h"
#include "tests/support/core/Rig.h"
#include "tests/support/sandbox/FolderDump.h"

namespace paddock::test {

class UndoRig : public Rig {
public:
    void begin(QJsonObject options = {})
    {
        if (!options.contains("mode"))
            options["mode"] = "allow-all";
        start(options);
    }

    event::End shell(const QStringList &commands, const QString &text = "Go")
    {
        for (const QString &command : commands)
            model.call("Bash", QJsonObject{{"command", command}});
        model.say("Done.");
        return prompt(text);
    }

    QList<event::Snapshot> snapshots() { return must(snapshotsOf(session())); }
    Restored restoreTo(qsizetype index, bool rewind = false)
    {
        return must(restore(session(), {.snapshot = snapshots().at(index).id, .rewind = rewind}));
    }

    Restored undo(const UndoRequest &request = {}) { return must(undoChanges(session(), request)); }
    QString onHost(const QString &script) const { return runShell(workspace.path(), script); }
    QString lastOutput() { return all<event::ToolResult>().last().output; }

    QString causes()
    {
        QStringList names;
        for (const event::Snapshot &snapshot : snapshots())
            names.append(nameOf(snapshot.cause));
        return names.join(' ');
    }
};

QString pathsOf(const auto &items)
{
    QStringList paths;
    for (const auto &item : items)
        paths.append(item.path);
    return paths.join(' ');
}

} // namespace paddock::test
