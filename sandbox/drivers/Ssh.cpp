#include "sandbox/drivers/Ssh.h"

namespace paddock {

namespace {

// The script is one line, for any login shell to pass on. Its $1 is the workspace.
Task<Result<QByteArray>> runOnWorkspace(SshHost host, QString script, QString name)
{
    const QString workspace = host.folder + "/workspaces/" + name;
    const auto output = co_await runOnHost(host.command({"sh", "-c", script, "sh", workspace}));
    if (!output)
        co_return fail(
            QString("Cannot change %1 on %2: %3").arg(workspace, host.host, output.error().message));
    co_return output;
}

} // namespace

HostCommand SshHost::command(const QStringList &words) const
{
    // The first value of an option wins, so the user's own arguments can change the last three.
    QStringList all{"-T", "-a", "-x", "-oClearAllForwardings=yes", "-oRemoteCommand=none"};
    all << arguments << "-oBatchMode=yes" << "-oConnectTimeout=15" << "-oServerAliveInterval=15";
    return {"ssh", all << "--" << host << "exec " + shellWords(words)};
}

Task<Result<QString>> makeWorkspaceOn(SshHost host, QString name)
{
    // A login shell may chatter first.
    const auto output = co_await runOnWorkspace(host, R"(mkdir -p "$1" && cd "$1" && echo && pwd -P)", name);
    co_return output.map(
        [](const QByteArray &text) { return QString::fromUtf8(text).section('\n', -2, -2); });
}

Task<Result<>> removeWorkspaceOn(SshHost host, QString name)
{
    // Some package caches are read-only.
    const auto output = co_await runOnWorkspace(host, R"(chmod -R u+rwX "$1"; rm -rf "$1")", name);
    co_return succeeded(output);
}

} // namespace paddock
