#pragma once

#include "core/providers/ModelRequest.h"
#include "core/thread/ThreadState.h"

namespace paddock {

// Gets a response from a thread's model: finds its key, and tries again while that may help.
class ModelCaller {
public:
    struct Request {
        Activity activity;
        QByteArray body;
        TextSink onText;
        // Sees each attempt that began streaming, the failed ones too.
        std::function<Result<>(const Attempt &)> onAttempt;
    };

    explicit ModelCaller(ThreadState &thread) : m_thread(thread) {}

    // Looks for a key that the server is expected to want. It fails only on cancel.
    Task<Result<>> beginRun(Cancel cancel);
    // Follows the thread's settings, and what the server says of the model.
    Task<Result<>> refresh(Cancel cancel);
    const Endpoint &endpoint() const { return m_endpoint; }
    // Empty for a server that needs none.
    Task<Result<QString>> key(Cancel cancel);
    bool hasAnswered() const { return m_hasAnswered; }
    // For a server that has asked for it. False when it was in use already.
    bool switchToResponses();

    // The last attempt: it has a failure when no response could be had.
    Task<Attempt> call(Request request, Cancel cancel);
    Error explain(const Failure &failure) const;

private:
    Result<> followSettings();
    Task<bool> prepareKey(Cancel cancel);
    Task<bool> lookUpKey(Cancel cancel);
    Task<Lane::Slot> waitForTurn(Lane &lane, Activity then, Cancel cancel) const;
    void useKey(const QString &key);
    std::optional<std::chrono::milliseconds> delayBefore(int retry, const Failure &failure) const;
    void show(const Activity &activity) const;

    ThreadState &m_thread;
    std::optional<int> m_configSerial;
    Endpoint m_chosen;
    Endpoint m_endpoint; // with what its server has said
    bool m_hasAskedServer = false;
    QString m_key;
    bool m_hasLookedUp = false;
    bool m_hasAnswered = false;
};

} // namespace paddock
