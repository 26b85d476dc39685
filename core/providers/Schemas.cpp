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

constexpr std::array combinations{"allOf", "anyOf", "oneOf"};

class Porter {
public:
    Porter(Json root, bool plain) : m_root(std::move(root)), m_plain(plain) {}

    // The branches' properties become its own.
    Json flattened(Json schema)
    {
        schema = resolved(schema);
        Json properties = schema["properties"].isObject() ? schema["properties"] : Json::object();
        QList<Json> required = schema["required"].items();
        for (const QString keyword : combinations) {
            for (const Json &given : schema[keyword].items()) {
                const Json branch = flattened(given);
                for (const auto &[name, property] : branch["properties"].members()) {
                    const Json known = properties[name];
                    properties.set(name, known.isAbsent() || known == property
                                             ? property
                                             : Json{{"anyOf", QList{known, property}}});
                }
                for (const Json &name : keyword == "allOf" ? branch["required"].items() : QList<Json>()) {
                    if (!required.contains(name))
                        required.append(name);
                }
            }
            schema.set(keyword, {});
        }
        for (const char *keyword : {"$schema", "enum", "const", "not"})
            schema.set(keyword, {});
        if (!required.isEmpty())
            schema.set("required", required);
        return schema.set("type", "object").set("properties", properties);
    }

    Json ported(Json schema)
    {
        if (m_plain)
            schema = simplified(resolved(schema));
        if (!schema.isObject())
            return schema;
        const bool isArray = schema["type"] == "array" || schema["type"].items().contains(Json("array"));
        if (isArray || schema.contains("items"))
            schema.set("items", ported(schema["items"].isObject() ? schema["items"] : Json::object()));
        if (!schema["required"].isArray())
            schema.set("required", {});
        for (const char *keyword : {"properties", "$defs", "definitions"}) {
            Json members = schema[keyword];
            for (const auto &[name, member] : members.members())
                members.set(name, ported(member));
            schema.set(keyword, members);
        }
        for (const char *keyword : combinations) {
            QList<Json> branches = schema[keyword].items();
            for (Json &branch : branches)
                branch = ported(branch);
            schema.set(keyword, branches.isEmpty() ? Json() : branches);
        }
        return schema;
    }

private:
    // A schema may refer to itself, so only so many references are followed.
    Json resolved(Json schema)
    {
        const QString reference = schema["$ref"].toString();
        if (reference.isEmpty())
            return schema;
        Json target = reference.startsWith('#') && --m_referencesLeft >= 0 ? m_root : Json();
        for (const QString &name : reference.split('/').mid(1))
            target = target[name];
        schema.set("$ref", {});
        for (const auto &[key, value] : target.members()) {
            if (!schema.contains(key))
                schema.set(key, value);
        }
        return resolved(schema);
    }

    static Json simplified(const Json &schema)
    {
        static const QStringList known{"type",     "description", "properties", "required", "items",
                                       "enum",     "anyOf",       "minimum",    "maximum",  "minItems",
                                       "maxItems", "minLength",   "maxLength",  "pattern",  "nullable"};
        Json kept = Json::object();
        for (const auto &[key, value] : schema.members()) {
            if (known.contains(key))
                kept.set(key, value);
            else if (key == "oneOf" || key == "allOf")
                kept.set("anyOf", value);
            else if (key == "const")
                kept.set("enum", QList{value});
        }
        if (QList<Json> types = kept["type"].items(); !types.isEmpty()) {
            if (types.removeAll(Json("null")) > 0)
                kept.set("nullable", true);
            kept.set("type", types.value(0));
        }
        if (!std::ranges::all_of(kept["enum"].items(), &Json::isString))
            kept.set("enum", {});
        QList<Json> required = kept["required"].items();
        required.removeIf([&](const Json &name) { return !kept["properties"].contains(name.toString()); });
        return kept.set("required", required.isEmpty() ? Json() : required);
    }

    const Json m_root;
    const bool m_plain;
    int m_referencesLeft = 100;
};

} // namespace

Json portableSchema(const Json &schema, bool plain)
{
    Porter porter(schema, plain);
    return porter.ported(porter.flattened(schema));
}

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
