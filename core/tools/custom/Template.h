#pragma once

#include "base/Json.h"

#include <functional>

namespace paddock {

// {{input.name}}, {{context.name}} or {{sandbox.name}} in a configured text.
struct Placeholder {
    QString source;
    QString key;
    qsizetype start = 0;
    qsizetype length = 0;
};

QList<Placeholder> placeholdersIn(const QString &text);

// A string as it is, nothing for an absent value, and JSON for the rest.
QString plainText(const QJsonValue &value);

// Stands in for the context in a preview, which is stored, as context values never are.
QJsonObject contextByName(const QJsonObject &context);

// Fills placeholders in one pass, so a value that looks like a placeholder stays as it is.
struct TemplateValues {
    using Encoder = std::function<QString(const Placeholder &, const QString &)>;

    QJsonObject sources; // by "input", "context" and "sandbox"

    bool hasAllFor(const QString &text) const;
    QString fill(const QString &text, const Encoder &encode = {}) const;
    // A string that is one placeholder takes the value's own type, and is left out when that is absent.
    QJsonValue fillJson(const QJsonValue &pattern) const;
};

} // namespace paddock
