#pragma once

#include "base/Result.h"
#include "core/config/Paths.h"

#include <QJsonObject>

// What a project remembers for its later threads, with the keys of Settings: mode, model, network, allow,
// deny, allowHosts, mounts and check. It is kept in Paddock's data, where no agent and no pull can change it.
namespace paddock {

Result<QJsonObject> grantsOf(const Paths &paths, const QString &project);

// Lists are added to, and other values replaced. Other keys are ignored.
Result<> rememberGrants(const Paths &paths, const QString &project, const QJsonObject &options);

struct Grant {
    QString key;
    QJsonValue value; // one item of a list
    QString kind;     // such as "host"
    QString text;
};
QList<Grant> eachGrant(const QJsonObject &grants);

// Without a grant, all of them.
Result<> forgetGrants(const Paths &paths, const QString &project, const std::optional<Grant> &grant = {});

} // namespace paddock
