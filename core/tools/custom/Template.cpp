#include "core/tools/custom/Template.h"

#include <QRegularExpression>

namespace paddock {

QList<Placeholder> placeholdersIn(const QString &text)
{
    static const QRegularExpression form(R"(\{\{\s*(input|context|sandbox)\.([\w.-]+)\s*\}\})");
    QList<Placeholder> found;
    for (const QRegularExpressionMatch &match : form.globalMatch(text))
        found << Placeholder{match.captured(1), match.captured(2), match.capturedStart(),
                             match.capturedLength()};
    return found;
}

QString plainText(const QJsonValue &value)
{
    if (value.isUndefined() || value.isNull() || value.isString())
        return value.toString();
    return QString::fromUtf8(jsonText(value));
}

QJsonObject contextByName(const QJsonObject &context)
{
    QJsonObject names;
    for (const QString &key : context.keys())
        names[key] = "context." + key;
    return names;
}

bool TemplateValues::hasAllFor(const QString &text) const
{
    return std::ranges::none_of(placeholdersIn(text), [this](const Placeholder &place) {
        const QJsonValue value = sources[place.source][place.key];
        return value.isUndefined() || value.isNull();
    });
}

QString TemplateValues::fill(const QString &text, const Encoder &encode) const
{
    QString filled;
    qsizetype done = 0;
    for (const Placeholder &place : placeholdersIn(text)) {
        const QString value = plainText(sources[place.source][place.key]);
        filled += text.mid(done, place.start - done) + (encode ? encode(place, value) : value);
        done = place.start + place.length;
    }
    return filled + text.mid(done);
}

QJsonValue TemplateValues::fillJson(const QJsonValue &pattern) const
{
    if (pattern.isString()) {
        const Placeholder first = placeholdersIn(pattern.toString()).value(0);
        const bool isWhole = first.length > 0 && first.length == pattern.toString().size();
        return isWhole ? sources[first.source][first.key] : fill(pattern.toString());
    }
    if (pattern.isArray()) {
        QJsonArray items;
        for (const QJsonValue item : pattern.toArray()) {
            if (const QJsonValue filled = fillJson(item); !filled.isUndefined())
                items << filled;
        }
        return items;
    }
    if (!pattern.isObject())
        return pattern;
    QJsonObject members;
    for (const QString &key : pattern.toObject().keys())
        members.insert(key, fillJson(pattern[key]));
    return members;
}

} // namespace paddock
