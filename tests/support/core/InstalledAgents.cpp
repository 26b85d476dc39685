#include "tests/support/core/InstalledAgents.h"

#include "base/Json.h"

#include <QDir>
#include <QProcessEnvironment>
#include <QRegularExpression>

#include <fstream>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace paddock::test {

namespace {

bool isIsolated = false;

QString peer(const QString &path)
{
    const QDir libraries(qEnvironmentVariable("PADDOCK_PEERS") + "/lib");
    return libraries.filePath(libraries.entryList({"python3*"}).value(0) + "/site-packages/" + path);
}

QString claude()
{
    return peer("claude_agent_sdk/_bundled/claude");
}

QString codex()
{
    return peer("codex_cli_bin/bin/codex");
}

bool enterOwnNetwork()
{
    const uid_t user = getuid();
    const gid_t group = getgid();
    if (unshare(user == 0 ? CLONE_NEWNET : CLONE_NEWNET | CLONE_NEWUSER) != 0)
        return false;
    if (user != 0) {
        std::ofstream("/proc/self/setgroups") << "deny";
        std::ofstream("/proc/self/uid_map") << user << ' ' << user << " 1";
        std::ofstream("/proc/self/gid_map") << group << ' ' << group << " 1";
    }
    ifreq loopback{};
    qstrcpy(loopback.ifr_name, "lo");
    loopback.ifr_flags = IFF_UP;
    const int handle = socket(AF_INET, SOCK_DGRAM, 0);
    const bool isUp = ioctl(handle, SIOCSIFFLAGS, &loopback) == 0;
    close(handle);
    return isUp;
}

} // namespace

void isolateForAgents()
{
    const QRegularExpression needed("^(PADDOCK_|QT|[AL]SAN_|DISPLAY$|XAUTHORITY$|HOME$)");
    for (const QString &name : QProcessEnvironment::systemEnvironment().keys()) {
        if (!name.contains(needed))
            qunsetenv(qPrintable(name));
    }
    qputenv("LANG", "C.UTF-8");
    qputenv("PATH", "/usr/bin:/bin:/usr/sbin");
    isIsolated = enterOwnNetwork();
}

QString InstalledAgents::skipReason()
{
    if (!QFile::exists(claude()) || !QFile::exists(codex()))
        return "Claude Code and Codex are not installed for the tests; run ./dev peers";
    return isIsolated ? QString() : "this machine gives the test no network of its own";
}

InstalledAgents::InstalledAgents()
{
    for (const char *folder : {"bin", ".claude", ".codex"})
        QDir().mkpath(home.path(folder));
    QFile::link(claude(), home.path("bin/claude"));
    QFile::link(codex(), home.path("bin/codex"));
    home.write(".codex/config.toml", "analytics.enabled = false\n");
    qputenv("HOME", home.path().toUtf8());
    qputenv("PATH", home.path("bin").toUtf8() + ":/usr/bin:/bin:/usr/sbin");
    qputenv("ANTHROPIC_API_KEY", "made-up-key-of-claude");
    qputenv("OPENAI_API_KEY", "made-up-key-of-codex");
    qputenv("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
}

QString newerPeer(const QString &program)
{
    const QString folder = qEnvironmentVariable("PADDOCK_PEERS") + "/newer";
    return QFile::exists(folder + "/installed.txt") ? folder + "/bin/" + program : QString();
}

QJsonObject scriptedAgent(const QString &script, const QJsonObject &more)
{
    const QString folder = qEnvironmentVariable("PADDOCK_SOURCE_DIR") + "/tests/support/core";
    QJsonObject acp{{"command", QJsonArray{"python3", folder + "/scripted_agent.py", script}},
                    {"env", QJsonObject{{"URL", "${PADDOCK_MODEL_URL}"}, {"KEY", "${PADDOCK_MODEL_KEY}"}}},
                    {"mounts", QJsonArray{folder}}};
    for (const QString &key : more.keys())
        acp[key] = more[key];
    return {{"acp", acp}};
}

MockCall AgentScript::command(const QString &text) const
{
    return {isCodex() ? "shell" : "mcp__paddock__Bash", QJsonObject{{"command", text}}};
}

MockCall AgentScript::write(const QString &path, const QString &line) const
{
    if (!isCodex())
        return {"Write", QJsonObject{{"file_path", path}, {"content", line + '\n'}}};
    return {"apply_patch",
            QJsonObject{
                {"input", QString("*** Begin Patch\n*** Add File: %1\n+%2\n*** End Patch").arg(path, line)}}};
}

MockCall AgentScript::plan(const QString &step) const
{
    const QJsonObject todo{{"content", step}, {"activeForm", step}, {"status", "in_progress"}};
    const QJsonObject item{{"step", step}, {"status", "in_progress"}};
    return isCodex() ? MockCall("update_plan", QJsonObject{{"plan", QJsonArray{item}}})
                     : MockCall("TodoWrite", QJsonObject{{"todos", QJsonArray{todo}}});
}

MockCall AgentScript::subagent(const QString &task) const
{
    return isCodex()
               ? MockCall("collaboration::spawn_agent", QJsonObject{{"task_name", "part"}, {"message", task}})
               : MockCall("Agent", QJsonObject{{"description", "Do a part"}, {"prompt", task}});
}

void AgentScript::delegate(MockModel &model, const QList<MockReply> &ofSubagent) const
{
    QList<MockReply> own{{.calls = {subagent("Do this part")}}};
    if (isCodex())
        own.append({.calls = {{"collaboration::wait_agent", "{}"}}});
    model.otherwise([own, theirs = ofSubagent](const MockRequest &request) mutable {
        const bool isSubagents = request.headers.contains("x-codex-parent-thread-id") ||
                                 request.headers.contains("x-claude-code-agent-id");
        QList<MockReply> &replies = isSubagents ? theirs : own;
        return replies.isEmpty() ? MockReply{"All done."} : replies.takeFirst();
    });
}

} // namespace paddock::test
