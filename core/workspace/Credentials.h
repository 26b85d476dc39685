#pragma once

#include "core/config/Config.h"

namespace paddock {

// An entry of the configuration's `credentials`. A thread that is granted it gets it as a variable.
struct Credential {
    QString name;
    QString variable;
    QString fromVariable;
    QString fromFile;

    // Where the value comes from, in words.
    QString source() const;
    Result<QString> value() const;

    PADDOCK_FIELDS(variable, fromVariable, fromFile)
};

QList<Credential> configuredCredentials(const Config &config);
Result<Credential> findCredential(const Config &config, const QString &name);

} // namespace paddock
