#pragma once

#include "core/config/Settings.h"
#include <QCryptographicHash>

namespace paddock {

enum class ThreadStatus { Idle, Running, Paused, Stopped, Failed };
constexpr auto enumNames(ThreadStatus)
{
    return std::array{"idle", "running", "paused", "stopped", "failed"};
}

// A pointer to the newest event of one branch, with what the branch runs on.
struct Thread {
    QString id;
    QString conversation; // the id of its first thread
    QString parent;       // the thread that it was forked from, set aside by, or started by
    QString title;
    Settings settings;
    qint64 head = 0;
    qint64 createdAt = 0;
    qint64 updatedAt = 0;
    ThreadStatus status = ThreadStatus::Idle; // Stopped: cancelled, at a limit, or its process died
};

// The id of the thread that serves an Agent call, so that a call which runs again finds it.
inline QString helperThreadOf(const QString &callKey)
{
    return QCryptographicHash::hash(callKey.toUtf8(), QCryptographicHash::Sha256).toHex().left(12);
}

} // namespace paddock
