#pragma once

#include "core/engine/Session.h"

namespace paddock::cli {

// The modes and models that an editor can choose from for one thread.
class Choices {
public:
    explicit Choices(ThreadState &thread) : m_thread(thread) {}

    // Those of other threads, the installed agents, and what the server lists within a moment.
    Task<> findModels();
    Json modes() const;
    Json options() const;
    Result<> choose(const QString &option, const QString &value);

private:
    void add(const ModelChoice &model);

    ThreadState &m_thread;
    QList<ModelChoice> m_models;
};

} // namespace paddock::cli
