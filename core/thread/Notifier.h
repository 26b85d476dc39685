#pragma once

#include "core/journal/Journal.h"
#include "core/journal/Mailbox.h"
#include "sandbox/client/Process.h"

#include <QObject>

namespace paddock {

// What a thread is busy with, beyond what its events say. Never stored.
struct Activity {
    enum class Kind { None, Model, Retry, Compacting, Snapshot, Call, Check, Queue };

    Kind kind = Kind::None;
    QString text;
    qint64 until = 0; // when a retry is due
    qint64 done = 0;  // files scanned, or the characters so far of the input of a call, whose tool is `text`
    QString path;     // that this call is about

    // The model is writing this call. Nothing for one that is still short, or has grown little since
    // `before`.
    static std::optional<Activity> ofCall(const QString &tool, const QString &input, qsizetype before);
};

// All that core tells its clients, of every thread. Any thread of execution may connect to the signals.
class Notifier : public QObject {
    Q_OBJECT

public:
    Notifier(Journal &journal, const QString &database);

    // While it is held, the events that other processes add to the thread after `after` are signalled too,
    // and their changes to the list of threads.
    [[nodiscard]] std::shared_ptr<void> subscribe(const QString &thread, qint64 after);
    // Signals what others have added to a subscribed thread.
    void catchUp(const QString &thread);
    void publish(const QString &thread, const Event &event);
    void publishHead(const QString &thread, qint64 head);
    Mailbox &mailbox(); // listens from its first use

    // A person is at hand, so a command may wait for the answer to a network request.
    bool isAttended = false;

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
    Journal &m_journal;
    Mailbox m_mailbox;
    Doorbell m_commits;
    QHash<QString, std::weak_ptr<qint64>> m_subscribed; // the last event signalled
    qint64 m_dataVersion = 0;
};

} // namespace paddock
