#pragma once

#include "sandbox/SandboxSpec.h"

// The Kubernetes objects of one sandbox, and what their status means.
namespace paddock::pod {

constexpr const char *container = "main";
// The pod ends by itself unless this file is made anew from time to time.
constexpr const char *heartbeatFile = "/run/paddock/alive";
constexpr int usualGraceSeconds = 120;
constexpr qint64 usualMemoryBytes = 4LL << 30;

// It meets Pod Security's `restricted` level.
QJsonObject manifest(const QString &name, const QString &workspace, const Limits &limits);
// Adds what a user's template may not change.
QJsonObject withEssentials(QJsonObject merged, const QString &name, const QString &image, int graceSeconds);
// Lets nothing in or out, and is deleted with the pod.
QJsonObject policyFor(const QJsonValue &pod);

struct Status {
    enum class Phase { Unscheduled, Starting, Running, Lost };

    Phase phase = Phase::Starting;
    QString words; // the cluster's own
};
// Null for a pod that does not exist.
Status statusOf(const QJsonValue &pod);

// From the outputs of `paddock-guest --probe` before and after the policy was made.
bool provesIsolation(const QString &before, const QString &after);

} // namespace paddock::pod
