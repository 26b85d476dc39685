#include "core/providers/Schemas.h"

namespace paddock {

namespace {

Json nullable(Json schema)
{
    for (const auto &[key, null] : {Json::Member{"type", "null"}, {"enum", QJsonValue()}}) {
        const QList<Json> choices = schema[key].isArray() ? schema[key].items() : QList{schema[key]};
        if (schema.contains(key))
            schema.set(key, choices.contains(null) ? choices : choices + QList{null});
    }
    return schema;
}

bool makePropertiesStrict(const Json &schema, OptionalProperties optional, Json &strict)
{
    const Json extra = schema["additionalProperties"];
    if (extra.isObject() || extra.toBool() || (extra.isAbsent() && !schema.contains("properties")))
        return false;
    Json properties = Json::object();
    QList<Json> required = schema["required"].items();
    for (const auto &[name, given] : schema["properties"].members()) {
        std::optional<Json> property = strictSchema(given, optional);
        if (!property)
            return false;
        if (optional == OptionalProperties::RequiredButNullable && !required.contains(Json(name))) {
            property = nullable(*property);
            required.append(name);
        }
        properties.set(name, *property);
    }
    strict.set("properties", properties).set("required", required).set("additionalProperties", false);
    return true;
}

} // namespace

std::optional<Json> strictSchema(const Json &schema, OptionalProperties optional)
{
    for (const char *keyword : {"$ref", "oneOf", "anyOf", "allOf", "patternProperties"}) {
        if (schema.contains(keyword))
            return std::nullopt;
    }
    if (!schema.contains("type"))
        return std::nullopt;

    Json strict{{"type", schema["type"]},
                {"description", schema["description"]},
                {"enum", schema.contains("const") ? QList{schema["const"]} : schema["enum"]}};
    const auto allows = [&](const Json &type) {
        return schema["type"] == type || schema["type"].items().contains(type);
    };
    if (allows("object") && !makePropertiesStrict(schema, optional, strict))
        return std::nullopt;
    if (!allows("array"))
        return strict;
    const std::optional<Json> items = strictSchema(schema["items"], optional);
    return items ? std::optional(strict.set("items", *items)) : std::nullopt;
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
