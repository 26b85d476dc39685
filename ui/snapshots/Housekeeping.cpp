#include "ui/workbench/Panes.h"

#include "base/Log.h"
#include "core/engine/Session.h"
#include "core/undo/Garbage.h"
#include "core/workspace/Checkpoints.h"
#include "ui/workbench/Workbench.h"

#include <QTimer>

namespace paddock {

using namespace std::chrono_literals;

namespace {

constexpr auto quietTime = 2min;

// False when an agent is at work, which would have to wait.
Task<Result<bool>> freeIfWorthIt(Engine &engine, bool afterDeletion)
{
    // Freeing costs each project one more reading of its files.
    constexpr qint64 worthwhileBytes = 256 << 20;
    const QList<Thread> threads = engine.journal().threads().value_or(QList<Thread>());
    if (std::ranges::count(threads, ThreadStatus::Running, &Thread::status) > 0)
        co_return false;
    if (afterDeletion ||
        (co_await collectGarbage(engine, true)).value_or(Collected()).bytes >= worthwhileBytes)
        logFailure(logEngine(), succeeded(co_await collectGarbage(engine)));
    co_return true;
}

class Sweeper : public QTimer {
public:
    explicit Sweeper(Workbench &workbench) : QTimer(&workbench), m_workbench(workbench)
    {
        setObjectName("storageSweeper");
        setSingleShot(true);
        callOnTimeout(this, &Sweeper::sweep);
        connect(&workbench, &Workbench::listsChanged, this, &Sweeper::noteThreads);
        start(quietTime);
    }

private:
    void noteThreads()
    {
        QSet<QString> conversations;
        for (const Thread &thread : m_workbench.threads())
            conversations.insert(thread.conversation);
        m_afterDeletion |= !conversations.contains(std::exchange(m_conversations, conversations));
        if (m_afterDeletion)
            start(quietTime);
    }

    void sweep()
    {
        const bool afterDeletion = std::exchange(m_afterDeletion, false);
        m_workbench.core().inEngine([=](Engine &engine) { return freeIfWorthIt(engine, afterDeletion); },
                                    this,
                                    [=, this](const Result<bool> &done) {
                                        m_afterDeletion |= afterDeletion && !done.value_or(false);
                                        start(done.value_or(false) && !m_afterDeletion ? 24h : quietTime);
                                    });
    }

    Workbench &m_workbench;
    QSet<QString> m_conversations;
    bool m_afterDeletion = false;
};

} // namespace

void installHousekeeping(Workbench &workbench)
{
    new Sweeper(workbench);
    QObject::connect(&workbench, &Workbench::threadOpened, &workbench, [&workbench] {
        if (workbench.hasThread() && workbench.events().isEmpty())
            workbench.inSession([](Session &session) {
                session.workspace.checkpoints.prepare();
                return success();
            });
    });
}

} // namespace paddock
