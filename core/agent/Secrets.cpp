#include "core/agent/Secrets.h"

#include "sandbox/base/Json.h"

namespace paddock {

void Secrets::add(const QString &value, int minimumLength)
{
    if (value.size() < std::max(1, minimumLength) || m_values.contains(value))
        return;
    // Longest first, so that a secret which contains another leaves no remnant.
    m_values.append(value);
    std::ranges::sort(m_values, std::greater(), &QString::size);
}

QString Secrets::scrub(QString text) const
{
    for (const QString &value : m_values)
        text.replace(value, blank);
    return text;
}

QByteArray Secrets::scrub(QByteArray bytes) const
{
    for (const QString &value : m_values) {
        QByteArrayList forms{value.toUtf8()};
        if (const QByteArray asInJson = jsonText(value).sliced(1).chopped(1); asInJson != forms.first())
            forms.append(asInJson);
        for (const QByteArray &form : std::as_const(forms)) {
            if (bytes.contains(form)) // replace() would copy shared bytes even with no match
                bytes.replace(form, blank);
        }
    }
    return bytes;
}

QJsonValue Secrets::scrub(const QJsonValue &value) const
{
    if (m_values.isEmpty())
        return value;
    if (value.isString())
        return scrub(value.toString());
    if (value.isArray()) {
        QJsonArray array;
        for (const QJsonValue item : value.toArray())
            array.append(scrub(item));
        return array;
    }
    if (value.isObject()) {
        const QJsonObject source = value.toObject();
        QJsonObject object;
        for (auto item = source.begin(); item != source.end(); ++item)
            object.insert(scrub(item.key()), scrub(QJsonValue(item.value())));
        return object;
    }
    return value;
}

} // namespace paddock
