#pragma once

#include "base/Json.h"

namespace paddock {

class Secrets;

// The per-run values, seen through the schemas that the configuration's `context` declares.
struct RunContext {
    QJsonObject declared;
    QJsonObject given; // as typed, or as a hook set them

    // An error never quotes a value.
    Result<> check() const;
    QStringList undeclaredKeys() const;
    void registerSecrets(Secrets &secrets) const;
    bool isSecret(const QString &key) const;

    // A tool's `contextSchema`, for these keys.
    QJsonObject schemaFor(const QStringList &keys) const;
    // The valid values that such a schema asks for, with their defaults.
    QJsonObject partFor(const QJsonObject &schema) const;
};

} // namespace paddock
