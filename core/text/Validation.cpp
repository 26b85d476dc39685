#include "core/text/Validation.h"

#include "core/text/SchemaMatcher.h"

#include <numeric>

namespace paddock {

namespace {

constexpr int maxProblems = 10;

qsizetype editDistance(const QString &from, const QString &to)
{
    QList<qsizetype> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const QChar letter : from) {
        qsizetype diagonal = row[0]++;
        for (qsizetype column = 1; column < row.size(); ++column) {
            const qsizetype replaced = diagonal + (letter == to[column - 1] ? 0 : 1);
            diagonal = std::exchange(row[column], std::min({replaced, row[column] + 1, row[column - 1] + 1}));
        }
    }
    return row.last();
}

// Never the value itself, which may be huge or secret.
QString kindOf(const QJsonValue &value)
{
    switch (value.type()) {
    case QJsonValue::Bool:
        return "a boolean";
    case QJsonValue::Double:
        return "a number";
    case QJsonValue::String:
        return "a string";
    case QJsonValue::Array:
        return "an array";
    case QJsonValue::Object:
        return "an object";
    default:
        return "null";
    }
}

QStringList kindsAllowedBy(const QJsonObject &schema)
{
    QStringList kinds;
    for (const QJsonValue item : schema["type"].toArray()) {
        const QString type = item == "number" && schema.contains("x-whole") ? "integer" : item.toString();
        kinds << (type == "null" ? type : (QString("aio").contains(type[0]) ? "an " : "a ") + type);
    }
    return kinds;
}

bool meetsKeyword(const QJsonObject &schema, const QString &keyword, const QJsonValue &value)
{
    return !schema.contains(keyword) || matchesSchema({{keyword, schema[keyword]}}, value);
}

// Finds out why a value fails, by asking of ever smaller parts of the schema whether they hold.
class Explanation {
public:
    QList<Problem> problems;

    void explain(const QJsonValue &node, const QJsonValue &value, const QString &path)
    {
        const QJsonObject schema = node.toObject();
        if (node == false)
            return add(path, "is not allowed here.");
        if (m_errors >= maxProblems || matchesSchema(schema, value))
            return;
        if (!meetsKeyword(schema, "type", value))
            return addWrongKind(path, kindsAllowedBy(schema), value);

        const int known = m_found;
        explainLimits(schema, value, path);
        if (value.isObject())
            explainObject(schema, value.toObject(), path);
        const QJsonArray items = value.toArray();
        for (qsizetype index = 0; index < items.size(); ++index)
            explain(schema["items"], items[index], QString("%1[%2]").arg(path).arg(index));
        explainCombinations(schema, value, path);
        if (m_found == known)
            add(path, "does not fit its schema.");
    }

private:
    void add(const Problem &problem)
    {
        // Unknown keys are only warnings to some callers, so they must not crowd out the rest.
        ++m_found;
        if (problem.unknownKey ? problems.size() < maxProblems : m_errors++ < maxProblems)
            problems << problem;
    }

    void add(const QString &path, const QString &text, bool unknownKey = false)
    {
        add({(path.isEmpty() ? "The value" : '`' + path + '`') + ' ' + text, unknownKey});
    }

    void addWrongKind(const QString &path, const QStringList &kinds, const QJsonValue &value)
    {
        add(path, QString("must be %1, not %2.").arg(kinds.join(" or "), kindOf(value)));
    }

    void explainLimits(const QJsonObject &schema, const QJsonValue &value, const QString &path)
    {
        static const std::pair<const char *, const char *> wordings[] = {
            {"x-whole", "must be an integer."},
            {"const", "must be %1."},
            {"minimum", "must be at least %1."},
            {"maximum", "must be at most %1."},
            {"exclusiveMinimum", "must be more than %1."},
            {"exclusiveMaximum", "must be less than %1."},
            {"multipleOf", "must be a multiple of %1."},
            {"minLength", "must have a length of at least %1."},
            {"maxLength", "must have a length of at most %1."},
            {"x-pattern", "must match the pattern %1."},
            {"minItems", "must have at least %1 item(s)."},
            {"maxItems", "must have at most %1 item(s)."},
            {"uniqueItems", "must not hold the same item twice."},
            {"minProperties", "must have at least %1 key(s)."},
            {"maxProperties", "must have at most %1 key(s)."},
        };
        for (const auto &[keyword, wording] : wordings) {
            if (!meetsKeyword(schema, keyword, value))
                add(path, QString(wording).replace("%1", jsonText(schema[keyword])));
        }
        if (!meetsKeyword(schema, "enum", value)) {
            QStringList choices;
            for (const QJsonValue choice : schema["enum"].toArray())
                choices << jsonText(choice);
            add(path, "must be one of " + choices.join(", ").left(1000) + '.');
        }
    }

    void explainObject(const QJsonObject &schema, const QJsonObject &object, const QString &path)
    {
        const auto pathOf = [&](const QString &key) {
            return (path.isEmpty() ? QString() : path + '.') + key.left(100);
        };
        const QJsonObject properties = schema["properties"].toObject();
        for (const QJsonValue name : schema["required"].toArray()) {
            if (object.contains(name.toString()))
                continue;
            const QStringList kinds = kindsAllowedBy(properties[name.toString()].toObject());
            add(pathOf(name.toString()),
                kinds.isEmpty() ? "is required." : "is required: give " + kinds.join(" or ") + '.');
        }
        for (auto member = object.begin(); member != object.end(); ++member) {
            const QString key = member.key();
            explain(schema["propertyNames"], key, pathOf(key));
            if (properties.contains(key)) {
                explain(properties[key], *member, pathOf(key));
            } else if (schema["additionalProperties"] != false) {
                explain(schema["additionalProperties"], *member, pathOf(key));
            } else {
                QString hint = didYouMean(key, properties.keys());
                if (hint.isEmpty())
                    hint = properties.isEmpty() ? " Remove it."
                                                : " The keys are: " + properties.keys().join(", ") + '.';
                add(pathOf(key), "is not a known key." + hint, true);
            }
        }
    }

    void explainCombinations(const QJsonObject &schema, const QJsonValue &value, const QString &path)
    {
        for (const QJsonValue branch : schema["allOf"].toArray())
            explain(branch, value, path);
        if (schema.contains("if"))
            explain(schema[matchesSchema(schema["if"].toObject(), value) ? "then" : "else"], value, path);
        for (const char *keyword : {"anyOf", "oneOf"}) {
            if (!meetsKeyword(schema, keyword, value))
                explainChoice(schema[keyword].toArray(), value, path);
        }
    }

    // Reports on the form that the value comes closest to.
    void explainChoice(const QJsonArray &branches, const QJsonValue &value, const QString &path)
    {
        QStringList kinds;
        std::optional<QList<Problem>> closest;
        for (const QJsonValue branch : branches) {
            kinds << kindsAllowedBy(branch.toObject());
            if (!meetsKeyword(branch.toObject(), "type", value))
                continue;
            Explanation attempt;
            attempt.explain(branch, value, path);
            if (!closest || attempt.problems.size() < closest->size())
                closest = attempt.problems;
        }
        kinds.removeDuplicates();
        if (!closest)
            addWrongKind(path, kinds, value);
        else if (closest->isEmpty())
            add(path, "mixes forms that exclude each other; keep one.");
        else
            std::ranges::for_each(*closest, [this](const Problem &problem) { add(problem); });
    }

    int m_found = 0;
    int m_errors = 0;
};

} // namespace

QList<Problem> findProblems(const QJsonObject &schema, const QJsonValue &value, const QString &name)
{
    if (matchesSchema(schema, value))
        return {};
    Explanation explanation;
    explanation.explain(checkableSchema(schema), value, name);
    return explanation.problems;
}

Result<> validate(const QJsonObject &schema, const QJsonValue &value)
{
    QStringList sentences;
    for (const Problem &problem : findProblems(schema, value))
        sentences << problem.text;
    return sentences.isEmpty() ? success() : fail(sentences.join(' '), Error::Kind::Usage);
}

QString didYouMean(const QString &wrong, const QStringList &names)
{
    const auto simplified = [](const QString &name) {
        return name.left(100).toLower().remove('_').remove('-');
    };
    const QString given = simplified(wrong);
    QString nearest;
    qsizetype best = std::max<qsizetype>(3, given.size() / 3 + 1);
    for (const QString &name : names) {
        const QString known = simplified(name);
        qsizetype distance = editDistance(given, known);
        if (std::min(given.size(), known.size()) >= 4 && (given.contains(known) || known.contains(given)))
            distance = std::min<qsizetype>(distance, 2);
        if (distance < best && distance < given.size()) {
            best = distance;
            nearest = name;
        }
    }
    return nearest.isEmpty() ? QString() : QString(" Did you mean \"%1\"?").arg(nearest);
}

} // namespace paddock
