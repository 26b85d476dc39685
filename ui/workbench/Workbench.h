#pragma once

#include "core/journal/Timeline.h"
#include "ui/workbench/CoreClient.h"
#include "ui/workbench/Frame.h"
#include "ui/workbench/Requests.h"

namespace paddock {

class Desk;

// The user's own folder that the thread works in, or on a copy of. Empty when there is none.
QString userFolder(const Thread &thread);
// These options of a new thread, with the defaults that suit a person at hand.
QJsonObject attendedOptions(QJsonObject options = {});

// What the panes share: the current thread, the selection, and the way to core, the window and each other.
// It lives on the GUI thread and outlives the panes.
class Workbench : public QObject {
    Q_OBJECT

public:
    Workbench(CoreClient &core, Frame &frame);
    ~Workbench() override;

    CoreClient &core() const { return m_core; }
    Frame &frame() const { return m_frame; }
    Desk &desk() const;
    Requests &requests() { return m_requests; }
    // For the panes' coroutines. They hold widgets by QPointer, so those left at the end need no joining.
    TaskScope &tasks() { return m_tasks; }
    const Paths &paths() const { return m_core.paths(); }

    // Where new conversations work; empty until a folder is open.
    const QString &folder() const;
    void openFolder(const QString &folder);
    // The same, but if a thread there waits for a person, it opens that one.
    void resumeInFolder(const QString &folder);
    // Opens a draft, which is listed once it has an event. The options have the keys of Settings.
    void newConversation(const QJsonObject &options = {}, std::function<void()> then = {});
    // `then` runs once it is the current thread.
    void openThread(const QString &id, std::function<void()> then = {});
    // Stops its sandbox and servers, and opens a draft if it was the current one.
    void closeThread(const QString &id);

    const QList<Thread> &threads() const; // newest first
    const QList<PendingInterrupt> &inbox() const;

    // The current thread. Without one its id is empty; an imported one has no workspace.
    bool hasThread() const;
    const Thread &currentThread() const;
    const QList<Event> &events() const;      // outlines, oldest first
    const Event *findEvent(qint64 id) const; // its outline, or null
    const Timeline &timeline() const;        // of the outlines
    bool isRunning() const;
    const Activity &activity() const;
    const QStringList &queuedPrompts() const;
    // The whole event. A failure is shown to the user instead.
    void fetchEvent(qint64 id, QObject *context, std::function<void(const Event &)> done);

    const Selection &selection() const;
    void select(const Selection &selection);

    // Commands for the current thread. A failure is shown to the user.
    void sendPrompt(const event::Prompt &prompt);
    void stopAndSend(const event::Prompt &prompt);
    void takeBackQueue();
    void resume(const QList<event::Answer> &answers = {});
    void stop();
    void cancelCall(const QString &key);
    void compact();
    void changeSettings(const QJsonObject &options);
    // Gives them to the project's later conversations.
    void remember(const QJsonObject &options);

    // As a banner. A cancellation is not shown.
    void showError(const Error &error);

    // CoreClient::inSession for the current thread. `done` is also dropped if another thread has opened.
    template <typename Work, typename Done>
    void inSession(Work work, QObject *context, Done done)
    {
        const QString id = currentThread().id;
        m_core.inSession(id, std::move(work), context,
                         [this, id, done = std::move(done)](auto result) mutable {
                             if (id == currentThread().id)
                                 done(std::move(result));
                         });
    }

    // The same, when all that matters of the result is to show a failure.
    template <typename Work>
    void inSession(Work work)
    {
        m_core.inSession(currentThread().id, std::move(work), this, [this](const auto &result) {
            if (!result)
                showError(result.error());
        });
    }

signals:
    void listsChanged(); // threads() or inbox()

    // All of these are about the current thread.
    void threadOpened();  // another thread, or the same after a rewind: read everything anew
    void threadChanged(); // its title, settings or status
    void eventAdded(const paddock::Event &whole); // already in events() and timeline()
    void callsChanged(const QStringList &keys);   // added or changed; follows eventAdded
    void selectionChanged(const paddock::Selection &selection);
    void queueChanged();
    void activityChanged();
    void textStreamed(const QString &text, const QString &reasoning);
    void outputStreamed(const QString &key, paddock::OutputStream stream, const QByteArray &bytes);
    void sandboxChanged();
    void filesChanged();
    void promptReturned(const paddock::Thread &thread,
                        const paddock::event::Prompt &prompt); // it was refused, or taken back

private:
    struct Private;
    CoreClient &m_core;
    Frame &m_frame;
    Requests m_requests;
    TaskScope m_tasks;
    std::unique_ptr<Private> d;
};

} // namespace paddock
