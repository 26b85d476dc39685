#include "core/tools/custom/RunContext.h"

#include "core/text/Secrets.h"
#include "core/text/Validation.h"

#include <QUrl>

namespace paddock {

namespace {

QJsonValue typedContextValue(const QJsonObject &schema, const QJsonValue &value)
{
    if (!value.isString() || schema["type"].toString("string") == "string")
        return value;
    return parseJson(value.toString().toUtf8()).value_or(value);
}

void addSecretValue(Secrets &secrets, const QJsonValue &value)
{
    constexpr int minimumLength = 4;
    const QString text = value.isString() ? value.toString() : QString(jsonText(value));
    // Also as it would come back in a URL or inside JSON.
    for (const QString &form :
         {text, QString(QUrl::toPercentEncoding(text)), QString(jsonText(text).sliced(1).chopped(1))})
        secrets.add(form, minimumLength);
    for (const QJsonValue member : value.toObject())
        addSecretValue(secrets, member);
    for (const QJsonValue item : value.toArray())
        addSecretValue(secrets, item);
}

} // namespace

Result<> RunContext::check() const
{
    QStringList sentences;
    for (auto entry = given.begin(); entry != given.end(); ++entry) {
        const QJsonObject schema = declared[entry.key()].toObject();
        for (const Problem &problem : findProblems(schema, typedContextValue(schema, *entry), entry.key()))
            sentences << "The context value " + problem.text;
    }
    return sentences.isEmpty() ? success() : fail(sentences.join(' '), Error::Kind::Usage);
}

QStringList RunContext::undeclaredKeys() const
{
    QStringList keys = given.keys();
    keys.removeIf([this](const QString &key) { return declared.contains(key); });
    return keys;
}

bool RunContext::isSecret(const QString &key) const
{
    return declared[key]["secret"].toBool();
}

void RunContext::registerSecrets(Secrets &secrets) const
{
    for (auto entry = given.begin(); entry != given.end(); ++entry) {
        if (isSecret(entry.key()))
            addSecretValue(secrets, typedContextValue(declared[entry.key()].toObject(), *entry));
    }
}

QJsonObject RunContext::schemaFor(const QStringList &keys) const
{
    QJsonObject properties;
    QJsonArray required;
    for (const QString &key : keys) {
        properties[key] = declared[key];
        if (declared[key]["default"].isUndefined())
            required << key;
    }
    return {{"type", "object"}, {"properties", properties}, {"required", required}};
}

QJsonObject RunContext::partFor(const QJsonObject &schema) const
{
    QJsonObject part;
    const QJsonObject properties = schema["properties"].toObject();
    for (auto property = properties.begin(); property != properties.end(); ++property) {
        const QJsonObject own = property->toObject();
        const QJsonValue value =
            given.contains(property.key()) ? typedContextValue(own, given[property.key()]) : own["default"];
        if (!value.isUndefined() && validate(own, value))
            part[property.key()] = value;
    }
    return part;
}

} // namespace paddock
