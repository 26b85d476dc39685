#include "core/text/SchemaMatcher.h"

#include <QHash>
#include <QJsonArray>
#include <QRegularExpression>
#include <QUrl>
#include <cmath>

#define VALIJSON_USE_EXCEPTIONS 1
#include <valijson/adapters/qtjson_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

namespace paddock {

namespace {

class SchemaReducer {
public:
    explicit SchemaReducer(const QJsonObject &root) : m_root(root) {}

    QJsonValue reduce(const QJsonValue &node, int depth = 0)
    {
        if (node.isBool())
            return node;
        if (!node.isObject() || depth > maxDepth || ++m_nodes > maxNodes)
            return dropped();
        const QJsonObject schema = node.toObject();
        if (schema.contains("$ref"))
            return follow(schema["$ref"].toString(), depth + 1);

        for (const char *unchecked :
             {"format", "dependencies", "dependentRequired", "dependentSchemas", "unevaluatedItems",
              "unevaluatedProperties", "minContains", "maxContains"}) {
            if (schema.contains(unchecked))
                dropped();
        }
        QJsonObject reduced;
        copyType(schema, reduced);
        copyLimits(schema, reduced);
        copyMembers(schema, reduced, depth + 1);
        copyCombinations(schema, reduced, depth + 1);
        return reduced;
    }

private:
    static constexpr int maxDepth = 48;
    static constexpr int maxNodes = 10'000;

    QJsonObject dropped()
    {
        ++m_drops;
        return {};
    }

    QJsonValue follow(const QString &reference, int depth)
    {
        if (!reference.startsWith("#/") || m_following.contains(reference))
            return dropped();
        QJsonValue target = m_root;
        for (QString key : QUrl::fromPercentEncoding(reference.mid(2).toUtf8()).split('/')) {
            key.replace("~1", "/").replace("~0", "~");
            target = target.isArray() ? target[key.toInt()] : target[key];
        }
        m_following << reference;
        QJsonValue reduced = reduce(target, depth);
        m_following.removeLast();
        return reduced;
    }

    // The Qt adapter takes only 32-bit numbers for integers.
    void copyType(const QJsonObject &schema, QJsonObject &reduced)
    {
        static const QStringList known{"array", "boolean", "integer", "null", "number", "object", "string"};
        QStringList types = schema["type"].toVariant().toStringList();
        if (types.isEmpty())
            return;
        if (!std::ranges::all_of(types, [](const QString &type) { return known.contains(type); })) {
            dropped();
            return;
        }
        if (types.removeAll("integer") > 0 && !types.contains("number")) {
            types << "number";
            reduced["x-whole"] = true;
        }
        if (schema["nullable"].toBool())
            types << "null";
        reduced["type"] = QJsonArray::fromStringList(types);
    }

    void copyLimits(const QJsonObject &schema, QJsonObject &reduced)
    {
        const auto copyIf = [&](const char *key, bool wellFormed) {
            if (wellFormed)
                reduced[key] = schema[key];
            else if (schema.contains(key))
                dropped();
        };
        for (const char *key : {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"})
            copyIf(key, schema[key].isDouble());
        for (const char *key :
             {"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"})
            copyIf(key, schema[key].toInt(-1) >= 0);
        copyIf("multipleOf", schema["multipleOf"].toInt() > 0);
        copyIf("const", schema.contains("const"));
        copyIf("enum", !schema["enum"].toArray().isEmpty());
        copyIf("uniqueItems", schema["uniqueItems"].isBool());
        copyIf("x-whole", schema["x-whole"].toBool());
        const QJsonArray required = schema["required"].toArray();
        copyIf("required", !required.isEmpty() && std::all_of(required.begin(), required.end(),
                                                              [](auto name) { return name.isString(); }));

        // valijson's own "pattern" uses std::regex, which overflows the stack on a long string.
        const QJsonValue pattern = schema[schema.contains("pattern") ? "pattern" : "x-pattern"];
        if (pattern.isString() && QRegularExpression(pattern.toString()).isValid())
            reduced["x-pattern"] = pattern;
        else if (!pattern.isUndefined())
            dropped();
    }

    void copyMembers(const QJsonObject &schema, QJsonObject &reduced, int depth)
    {
        if (QJsonObject properties = schema["properties"].toObject(); !properties.isEmpty()) {
            for (auto property = properties.begin(); property != properties.end(); ++property)
                *property = reduce(*property, depth);
            reduced["properties"] = properties;
        }
        for (const char *key : {"propertyNames", "contains"}) {
            if (schema.contains(key))
                reduced[key] = reduce(schema[key], depth);
        }
        if (schema.contains("patternProperties"))
            dropped();
        else if (schema.contains("additionalProperties"))
            reduced["additionalProperties"] = reduce(schema["additionalProperties"], depth);
        if (schema.contains("prefixItems"))
            dropped();
        else if (schema.contains("items"))
            reduced["items"] = reduce(schema["items"], depth);
    }

    // A looser branch would make "oneOf", "not" and "if" stricter, so those must be whole.
    void copyCombinations(const QJsonObject &schema, QJsonObject &reduced, int depth)
    {
        for (const QString key : {"allOf", "anyOf", "oneOf"}) {
            const int dropsBefore = m_drops;
            QJsonArray branches;
            for (const QJsonValue branch : schema[key].toArray())
                branches << reduce(branch, depth);
            if (!branches.isEmpty())
                reduced[key == "oneOf" && m_drops > dropsBefore ? "anyOf" : key] = branches;
        }
        for (const char *key : {"not", "if", "then", "else"}) {
            if (!schema.contains(key))
                continue;
            const int dropsBefore = m_drops;
            if (const QJsonValue branch = reduce(schema[key], depth); m_drops == dropsBefore)
                reduced[key] = branch;
        }
    }

    QJsonObject m_root;
    QStringList m_following;
    int m_nodes = 0;
    int m_drops = 0;
};

using valijson::adapters::Adapter;
using valijson::adapters::QtJsonAdapter;

// "x-pattern" when it has a pattern, otherwise "x-whole".
class ExtraKeyword : public valijson::constraints::PolyConstraint {
public:
    explicit ExtraKeyword(const Adapter &argument)
    {
        if (argument.isString())
            m_pattern.emplace(QString::fromStdString(argument.getString()));
    }

    bool validate(const Adapter &target, const std::vector<std::string> &,
                  valijson::ValidationResults *) const override
    {
        if (m_pattern)
            return !target.isString() ||
                   m_pattern->match(QString::fromStdString(target.getString())).hasMatch();
        return !target.isNumber() || std::trunc(target.getDouble()) == target.getDouble();
    }

private:
    Constraint *cloneInto(void *place) const override { return new (place) ExtraKeyword(*this); }
    size_t sizeOf() const override { return sizeof(ExtraKeyword); }

    std::optional<QRegularExpression> m_pattern;
};

struct ExtraKeywordBuilder : valijson::ConstraintBuilder {
    valijson::constraints::Constraint *make(const Adapter &argument) const override
    {
        return new ExtraKeyword(argument);
    }
};

const valijson::Schema &compiledSchema(const QJsonObject &schema)
{
    constexpr int maxCached = 1000;
    thread_local QHash<QJsonObject, std::shared_ptr<valijson::Schema>> cache;
    if (const auto found = cache.constFind(schema); found != cache.constEnd())
        return **found;
    if (cache.size() >= maxCached)
        cache.clear();

    const auto compiled = std::make_shared<valijson::Schema>();
    valijson::SchemaParser parser;
    parser.addConstraintBuilder("x-pattern", new ExtraKeywordBuilder);
    parser.addConstraintBuilder("x-whole", new ExtraKeywordBuilder);
    parser.populateSchema(QtJsonAdapter(checkableSchema(schema)), *compiled);
    return **cache.insert(schema, compiled);
}

} // namespace

QJsonObject checkableSchema(const QJsonObject &schema)
{
    return SchemaReducer(schema).reduce(schema).toObject();
}

bool matchesSchema(const QJsonObject &schema, const QJsonValue &value)
{
    try {
        return valijson::Validator().validate(compiledSchema(schema), QtJsonAdapter(value), nullptr);
    } catch (const std::exception &) {
        return true; // a schema that valijson refuses is no fault of the value
    }
}

} // namespace paddock
