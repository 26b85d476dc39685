#include "core/providers/Schemas.h"

namespace paddock {

namespace {

template <typename WriteValue>
QByteArray objectText(const QJsonObject &object, const QJsonArray &firstKeys, WriteValue writeValue)
{
    QStringList keys = object.keys();
    qsizetype placed = 0;
    for (const QJsonValue key : firstKeys) {
        if (const qsizetype index = keys.indexOf(key.toString(), placed); index >= 0)
            keys.move(index, placed++);
    }
    QByteArrayList members;
    for (const QString &key : keys)
        members.append(jsonText(key) + ':' + writeValue(key, object[key]));
    return '{' + members.join(',') + '}';
}

QByteArray subschemaText(const QJsonValue &schema)
{
    const bool isLeaf = !schema["properties"].isObject() && !schema["items"].isObject();
    return isLeaf ? jsonText(schema) : schemaText(schema.toObject());
}

QJsonObject nullable(QJsonObject schema)
{
    for (const auto &[key, null] : {std::pair<QString, QJsonValue>{"type", "null"}, {"enum", QJsonValue()}}) {
        if (!schema.contains(key))
            continue;
        QJsonArray choices = schema[key].isArray() ? schema[key].toArray() : QJsonArray{schema.value(key)};
        if (!choices.contains(null))
            choices.append(null);
        schema[key] = choices;
    }
    return schema;
}

bool makePropertiesStrict(const QJsonObject &schema, OptionalProperties optional, QJsonObject &strict)
{
    const QJsonValue extra = schema["additionalProperties"];
    if (extra.isObject() || extra.toBool(!schema.contains("properties")))
        return false;
    QJsonObject properties = schema["properties"].toObject();
    QJsonArray required = schema["required"].toArray();
    for (const QString &name : properties.keys()) {
        std::optional<QJsonObject> property = strictSchema(properties[name].toObject(), optional);
        if (!property)
            return false;
        if (optional == OptionalProperties::RequiredButNullable && !required.contains(name)) {
            property = nullable(*property);
            required.append(name);
        }
        properties[name] = *property;
    }
    strict["properties"] = properties;
    strict["required"] = required;
    strict["additionalProperties"] = false;
    return true;
}

} // namespace

QByteArray jsonTextLedBy(const QJsonObject &object, const QJsonArray &firstKeys)
{
    return objectText(object, firstKeys,
                      [](const QString &, const QJsonValue &value) { return jsonText(value); });
}

QByteArray schemaText(const QJsonObject &schema)
{
    return objectText(schema, {"type"}, [&](const QString &key, const QJsonValue &value) {
        if (key != "properties" || !value.isObject())
            return key == "items" ? subschemaText(value) : jsonText(value);
        return objectText(
            value.toObject(), schema["required"].toArray(),
            [](const QString &, const QJsonValue &property) { return subschemaText(property); });
    });
}

std::optional<QJsonObject> strictSchema(const QJsonObject &schema, OptionalProperties optional)
{
    for (const char *keyword : {"$ref", "oneOf", "anyOf", "allOf", "patternProperties"}) {
        if (schema.contains(keyword))
            return std::nullopt;
    }
    if (!schema.contains("type"))
        return std::nullopt;

    QJsonObject strict;
    for (const char *keyword : {"type", "description", "enum"})
        strict.insert(keyword, schema[keyword]);
    if (schema.contains("const"))
        strict["enum"] = QJsonArray{schema["const"]};

    const auto allows = [&](const char *type) {
        return schema["type"] == type || schema["type"].toArray().contains(type);
    };
    if (allows("object") && !makePropertiesStrict(schema, optional, strict))
        return std::nullopt;
    if (allows("array")) {
        const std::optional<QJsonObject> items = strictSchema(schema["items"].toObject(), optional);
        if (!items)
            return std::nullopt;
        strict["items"] = *items;
    }
    return strict;
}

QJsonValue withoutNullOptionals(const QJsonValue &value, const QJsonValue &schema)
{
    if (value.isArray()) {
        QJsonArray items;
        for (const QJsonValue item : value.toArray())
            items.append(withoutNullOptionals(item, schema["items"]));
        return items;
    }
    if (!value.isObject() || !schema["properties"].isObject())
        return value;
    QJsonObject kept;
    for (const QString &key : value.toObject().keys()) {
        if (!value[key].isNull() || schema["required"].toArray().contains(key))
            kept[key] = withoutNullOptionals(value[key], schema["properties"][key]);
    }
    return kept;
}

} // namespace paddock
