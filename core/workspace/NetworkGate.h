#pragma once

#include "base/Async.h"
#include "sandbox/network/Addresses.h"

#include <QHash>

namespace paddock {

class Proxy;
class ThreadState;

// Decides on the connections that a thread's commands make under Network::Ask, and journals each.
class NetworkGate {
public:
    // A command in a loop must not fill the journal, or the screen with questions.
    static constexpr int maxRecordsPerCall = 500;
    static constexpr int maxOpenQuestions = 16;

    // In place of commands, it may serve one call of WebFetch.
    struct Fetch {
        QString key;
        bool isNetworkOn = false;
    };

    explicit NetworkGate(ThreadState &thread, std::optional<Fetch> fetch = {})
        : m_thread(thread), m_fetch(std::move(fetch))
    {
    }

    static std::shared_ptr<Proxy> proxyOf(const std::shared_ptr<NetworkGate> &gate);
    // Gives up on the questions that are open, and asks no more.
    void close() { m_closing.request_stop(); }

private:
    struct Ruling {
        bool allowed = false;
        QString by;
        QString reason; // of a refusal, for the command and the model
    };

    Task<Result<>> admit(Destination destination, QString name);
    Task<Ruling> askPerson(Destination destination, QString name, QString key);
    bool isGranted(const Destination &destination) const;
    void followCall(const QString &key);

    ThreadState &m_thread;
    const std::optional<Fetch> m_fetch;
    std::stop_source m_closing;
    QHash<QString, Deferred<Ruling>> m_open; // by destination
    // An answer holds for the rest of its call, since one install makes many connections.
    QString m_call;
    QHash<QString, Ruling> m_answered;
    int m_recorded = 0;
    QStringList m_recordedDestinations;
};

} // namespace paddock
