#include "base/Json.h"

#include <QJsonDocument>

namespace paddock {

namespace {

QByteArray write(const QJsonValue &value, QJsonDocument::JsonFormat format)
{
    if (value.isObject())
        return QJsonDocument(value.toObject()).toJson(format).trimmed();
    if (value.isArray())
        return QJsonDocument(value.toArray()).toJson(format).trimmed();
    return QJsonDocument(QJsonArray{value}).toJson(QJsonDocument::Compact).sliced(1).chopped(1);
}

} // namespace

Result<QJsonValue> parseJson(const QByteArray &text)
{
    QJsonParseError error;
    const auto document = QJsonDocument::fromJson(text, &error);
    if (document.isObject())
        return document.object();
    if (document.isArray())
        return document.array();

    // QJsonDocument takes no bare scalar.
    if (const auto wrapped = QJsonDocument::fromJson('[' + text + ']').array(); wrapped.size() == 1)
        return wrapped.first();

    const QByteArray before = text.left(error.offset);
    return fail(QString("%1 at line %2, column %3")
                    .arg(error.errorString())
                    .arg(before.count('\n') + 1)
                    .arg(std::max<qsizetype>(1, before.size() - before.lastIndexOf('\n') - 1)));
}

QByteArray jsonText(const QJsonValue &value)
{
    return write(value, QJsonDocument::Compact);
}

QByteArray indentedJsonText(const QJsonValue &value)
{
    return write(value, QJsonDocument::Indented);
}

} // namespace paddock
