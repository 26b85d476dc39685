#pragma once

#include "tests/support/core/MockModel.h"
#include "tests/support/sandbox/Check.h"

namespace paddock::test {

// Leaves this process with a network of its own, and with no variable of the user's. Call it before any
// thread starts.
void isolateForAgents();

// The real Claude Code and Codex on PATH, with made-up keys and a scratch home, for as long as it lives.
class InstalledAgents {
public:
    InstalledAgents();

    static QString skipReason(); // empty when they can run

    Folder home;
};

// A program of those that ./dev peers installs with a newer Python; empty when it has not.
QString newerPeer(const QString &program);
// An entry of `agents` for an ACP agent that runs this Python for each prompt; see scripted_agent.py.
QJsonObject scriptedAgent(const QString &script, const QJsonObject &more = {});

// What differs in how the models of the two call tools.
struct AgentScript {
    QString agent;

    bool isCodex() const { return agent == "codex"; }
    MockCall command(const QString &text) const;
    MockCall write(const QString &path, const QString &line) const;
    MockCall plan(const QString &step) const;
    MockCall subagent(const QString &task) const;
    // Has the model start this subagent, wait for it, and say "All done.". The subagent's replies are these.
    void delegate(MockModel &model, const QList<MockReply> &ofSubagent) const;
};

} // namespace paddock::test

#define SKIP_WITHOUT_AGENTS()                                                                                \
    if (const QString why = paddock::test::InstalledAgents::skipReason(); !why.isEmpty())                    \
    QSKIP(qPrintable(why))
