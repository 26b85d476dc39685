#include "app/cli/Command.h"

namespace paddock::cli {
[[gnu::weak]] QList<Command> sandboxCommands()
{
    return {};
}
[[gnu::weak]] QList<Command> snapshotCommands()
{
    return {};
}
[[gnu::weak]] QList<Command> exchangeCommands()
{
    return {};
}
[[gnu::weak]] QList<Command> configCommands()
{
    return {};
}
[[gnu::weak]] QList<Command> modelCommands()
{
    return {};
}
} // namespace paddock::cli
