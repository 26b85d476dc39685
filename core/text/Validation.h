#pragma once

#include "base/Json.h"

#include <QStringList>

namespace paddock {

// Checks a value against a JSON Schema. The error names each wrong key and what it should be.
// What cannot be checked, such as a remote $ref or a malformed keyword, accepts any value.
Result<> validate(const QJsonObject &schema, const QJsonValue &value);

struct Problem {
    QString text; // one sentence that starts with the key
    bool unknownKey = false;
};

// The same check, one problem at a time. `name` is what the value itself is called.
QList<Problem> findProblems(const QJsonObject &schema, const QJsonValue &value, const QString &name = {});

// ` Did you mean "x"?` when one of the names is close to the wrong one; otherwise empty.
QString didYouMean(const QString &wrong, const QStringList &names);

} // namespace paddock
