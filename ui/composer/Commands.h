#pragma once

#include <QStringList>
#include <functional>

namespace paddock {

class Workbench;

// What a prompt can start with after a slash.
struct SlashCommand {
    QString name;
    QString description;
    QString action; // the window's, by its id, where this is one of Paddock's own
};

// The project's and the user's skills and commands, Paddock's own, and those of the thread's agent. Of two
// with one name, the earlier counts.
void findSlashCommands(Workbench &workbench, std::function<void(const QList<SlashCommand> &)> found);
bool isPaddocksCommand(const QString &prompt);

} // namespace paddock
