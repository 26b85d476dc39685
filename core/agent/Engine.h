#pragma once

#include "core/config/Paths.h"
#include "core/journal/Journal.h"
#include "core/tools/Tool.h"

#include <QObject>

namespace paddock {

class Mailbox;
class Session;

// What a thread is busy with, beyond what its events say. Never stored.
struct Activity {
    enum class Kind { None, Model, Retry, Compacting, Snapshot };

    Kind kind = Kind::None;
    QString text;
    qint64 until = 0; // when a retry is due
    qint64 done = 0;  // files scanned
};

// Core's one interface: commands go in, events come out. It lives on one thread, which starts every
// process. The window and the command line are both its clients.
class Engine : public QObject {
    Q_OBJECT

public:
    static Result<std::unique_ptr<Engine>> open(const Paths &paths);
    ~Engine() override;

    const Paths &paths() const;
    Journal &journal();

    // The options have the keys of Settings, and `copy`. The thread is listed once it has an event.
    Task<Result<Thread>> createThread(QJsonObject options);
    // Opens the thread, or returns its open session. This takes no lease and starts nothing.
    Result<std::shared_ptr<Session>> session(const QString &thread);
    QList<std::shared_ptr<Session>> openSessions() const;
    Task<> closeSession(QString thread);
    Result<> renameThread(const QString &thread, const QString &title);
    // With its forks. Files stay; gc frees the storage.
    Task<Result<>> deleteConversation(QString conversation);
    // Await this before destroying the engine.
    Task<> shutDown();

    // A person is at hand, so a command may wait for the answer to a network request.
    void setAttended(bool attended);
    bool isAttended() const;

    // Also signals the events that other processes add to the thread after `after`, and their changes
    // to the list of threads.
    void follow(const QString &thread, qint64 after);
    void unfollow(const QString &thread);

signals:
    void eventAdded(const QString &thread, const paddock::Event &event); // whole
    void headMoved(const QString &thread);                               // by a rewind: read its events again
    // A thread was added, renamed or deleted, or its status, settings or interrupts changed.
    void threadsChanged();
    void queueChanged(const QString &thread, const QStringList &prompts);
    void textStreamed(const QString &thread, const QString &text, const QString &reasoning);
    // Batched and bounded: under a flood the middle is dropped, and the call's log has more.
    void outputStreamed(const QString &thread, const QString &key, paddock::OutputStream stream,
                        const QByteArray &bytes);
    void activityChanged(const QString &thread, const paddock::Activity &activity);
    // The sandbox started or stopped, or its daemons changed.
    void sandboxChanged(const QString &thread);
    // The workspace may have changed.
    void filesChanged(const QString &thread);
    void warned(const QString &thread, const QString &text);
    // Another process has left mail for the holder of some lease.
    void mailArrived();

private:
    friend class ThreadLog;
    Mailbox &mailbox();
    // Signals what others have added to a followed thread.
    void catchUp(const QString &thread);
    void publish(const QString &thread, const Event &event);
    void publishHead(const QString &thread, qint64 head);

    Engine(const Paths &paths, std::unique_ptr<Journal> journal);

    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock
