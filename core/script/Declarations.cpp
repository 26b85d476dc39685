#include "core/script/Declarations.h"

#include <QRegularExpression>
#include <QSet>

namespace paddock {

namespace {

QString docComment(QString text, const QString &indent)
{
    text = text.trimmed().replace("*/", "* /").replace('\n', '\n' + indent + " * ");
    return text.isEmpty() ? text : indent + "/** " + text + " */\n";
}

// Writes one JSON Schema as a type. Schemas also come from MCP servers, and may refer to themselves.
class TypeWriter {
public:
    TypeWriter(Json root, Comments comments) : m_root(std::move(root)), m_comments(comments) {}

    QString write() { return typeOf(m_root, 0); }

private:
    static constexpr int maxDepth = 8;
    static constexpr int maxNodes = 400;

    QString typeOf(const Json &schema, int depth)
    {
        if (depth > maxDepth || ++m_nodes > maxNodes)
            return "any";
        if (schema.contains("$ref"))
            return follow(schema["$ref"].toString(), depth);
        if (schema.contains("const"))
            return QString::fromUtf8(schema["const"].text());

        QStringList choices;
        for (const Json &value : schema["enum"].items())
            choices.append(QString::fromUtf8(value.text()));
        if (choices.isEmpty() && !schema.contains("properties")) {
            if (schema.contains("allOf"))
                return '(' + typesOf(schema["allOf"].items(), depth).join(") & (") + ')';
            choices = typesOf(schema["anyOf"].items(), depth) + typesOf(schema["oneOf"].items(), depth);
        }
        if (choices.isEmpty()) {
            const Json type = schema["type"];
            for (const Json &name : type.isArray() ? type.items() : QList<Json>{type.toString()})
                choices.append(namedType(name.toString(), schema, depth));
        }
        choices.removeDuplicates();
        return choices.isEmpty() ? "any" : choices.join(" | ");
    }

    QStringList typesOf(const QList<Json> &schemas, int depth)
    {
        QStringList types;
        for (const Json &schema : schemas)
            types.append(typeOf(schema, depth + 1));
        return types;
    }

    QString follow(const QString &reference, int depth)
    {
        if (!reference.startsWith("#/") || m_following.contains(reference))
            return "any";
        Json target = m_root;
        for (const QString &key : reference.mid(2).split('/'))
            target = target[key];
        m_following.append(reference);
        const QString type = typeOf(target, depth);
        m_following.removeLast();
        return type;
    }

    QString namedType(const QString &name, const Json &schema, int depth)
    {
        if (name == "string" || name == "boolean" || name == "number" || name == "null")
            return name;
        if (name == "integer")
            return "number";
        if (name == "array") {
            const QString item = typeOf(schema["items"], depth + 1);
            return item.contains(' ') ? "Array<" + item + '>' : item + "[]";
        }
        if (!schema["properties"].members().isEmpty())
            return objectType(schema, depth);
        if (name == "object")
            return "Record<string, " + typeOf(schema["additionalProperties"], depth + 1) + '>';
        return "any";
    }

    QString objectType(const Json &schema, int depth)
    {
        static const QRegularExpression identifier(R"(\A[A-Za-z_$][\w$]*\z)");
        const QList<Json> required = schema["required"].items();
        const QString indent(2 * (depth + 1), ' ');
        QStringList members;
        QString commented;
        bool hasComment = false;
        for (const auto &[key, part] : schema["properties"].members()) {
            members.append((identifier.match(key).hasMatch() ? key : QString::fromUtf8(jsonText(key))) +
                           (required.contains(Json(key)) ? ": " : "?: ") + typeOf(part, depth + 1));
            if (m_comments == Comments::With) {
                const QString comment = docComment(part["description"].toString(), indent);
                hasComment = hasComment || !comment.isEmpty();
                commented += comment + indent + members.last() + ";\n";
            }
        }
        return hasComment ? "{\n" + commented + indent.mid(2) + '}' : "{ " + members.join("; ") + " }";
    }

    Json m_root;
    Comments m_comments;
    QStringList m_following;
    int m_nodes = 0;
};

} // namespace

QStringList scriptIdentifiers(const QList<Tool> &tools)
{
    static const QRegularExpression unfit(R"([^\w$]|^(?=\d))");
    static const QStringList reserved =
        QString(
            "await break case catch class const continue debugger default delete do else enum eval export "
            "extends false finally for function if implements import in instanceof interface let new null "
            "package private protected public return static super switch this throw true try typeof var "
            "void while with yield arguments undefined NaN Infinity globalThis data console Array Boolean "
            "Date Error JSON Map Math Number Object Promise Proxy RangeError Reflect RegExp Set String "
            "Symbol TypeError")
            .split(' ');
    QStringList identifiers;
    QSet<QString> taken;
    for (const Tool &tool : tools) {
        QString identifier = QString(tool.name).replace(unfit, "_");
        while (reserved.contains(identifier) || taken.contains(identifier))
            identifier += '_';
        taken.insert(identifier);
        identifiers.append(identifier);
    }
    return identifiers;
}

QString declareTools(const QList<Tool> &tools, Comments comments)
{
    const QStringList identifiers = scriptIdentifiers(tools);
    QString text;
    for (qsizetype index = 0; index < tools.size(); ++index) {
        const Tool &tool = tools[index];
        if (comments == Comments::With)
            text += docComment(tool.description, {});
        text += QString("declare function %1(input%2: %3): Promise<%4>;\n")
                    .arg(identifiers[index], tool.inputSchema["required"].items().isEmpty() ? "?" : "",
                         TypeWriter(tool.inputSchema, comments).write(),
                         TypeWriter(tool.outputSchema, comments).write());
    }
    return text;
}

} // namespace paddock
