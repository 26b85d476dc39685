#pragma once

#include "core/engine/Session.h"
#include "ui/workbench/Workbench.h"

#include <QWidget>

class QLabel;
class QToolButton;

namespace paddock {

class CodeView;

// Runs one job of git or gh at a time, and shows how it went in that program's own words.
class GitJobs : public QWidget {
    Q_OBJECT

public:
    explicit GitJobs(Workbench &workbench);

    bool isBusy() const { return m_isBusy; }
    void say(const QString &text, bool isFailure = false, const QString &words = {});

    // work(Session &, Cancel) gives a Task of a Result. `done` gets only a success, and only in the same
    // thread.
    template <typename Work, typename Done>
    void run(const QString &doing, const QString &failed, Work work, Done done,
             std::function<void()> doneAnywhere = {})
    {
        const QString thread = m_workbench.currentThread().id;
        begin(doing);
        m_workbench.core().inSession(
            thread, [work, stop = m_stop](Session &session) { return keepingOpen(session, work, stop); },
            this,
            [this, thread, failed, done, doneAnywhere = std::move(doneAnywhere)](const auto &result) {
                if (result && doneAnywhere)
                    doneAnywhere();
                if (finish(thread, failed, succeeded(result)))
                    done(result);
            });
    }

signals:
    void busyChanged();

private:
    // A look at other threads must not end a push. Quitting does.
    template <typename Work>
    static std::invoke_result_t<Work, Session &, Cancel> keepingOpen(Session &session, Work work,
                                                                     std::stop_source stop)
    {
        const auto inUse = session.workspace.sandbox.keepInUse();
        const std::stop_callback onClose(session.tasks.cancellation(), [stop] { stop.request_stop(); });
        co_return co_await work(session, stop.get_token());
    }

    void begin(const QString &doing);
    bool finish(const QString &thread, const QString &failed, const Result<> &result);

    Workbench &m_workbench;
    QLabel *m_text;
    QToolButton *m_cancel;
    QToolButton *m_quote;
    CodeView *m_words;
    std::stop_source m_stop;
    bool m_isBusy = false;
};

} // namespace paddock
