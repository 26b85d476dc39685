#include "core/tools/PlainMeaning.h"

#include "core/policy/Shell.h"
#include "core/text/Validation.h"
#include <QRegularExpression>

namespace paddock {

namespace {

QString squeezed(QString name)
{
    return name.remove('_').remove('-').toLower();
}

// The names that other agents give to the inputs of Paddock's own tools.
QStringList otherNamesOf(const QString &tool, const QString &key)
{
    static const QHash<QString, QString> names{
        {"path", "filepath file filename targetfile directory dir dirpath"},
        {"label", "description explanation justification"},
        {"Read.startLine", "offset start"},
        {"Read.endLine", "end"},
        {"Write.content", "contents text filetext"},
        {"Edit.oldString", "oldstr oldtext old search"},
        {"Edit.newString", "newstr newtext new replace"},
        {"Grep.pattern", "query regex"},
        {"Grep.fileType", "type"},
        {"Grep.glob", "include"},
        {"Grep.contextLines", "context c"},
        {"Bash.command", "cmd"},
        {"Bash.workingDirectory", "cwd workdir"},
        {"Bash.timeout", "timeoutms"},
        {"Process.id", "processid"},
        {"Skill.name", "skill"},
        {"apply_patch.input", "patch patchtext"},
    };
    const bool isOwn = QStringList{"Read", "Write", "Edit", "Grep", "List", "Bash", "Agent"}.contains(tool);
    return names.value(tool + '.' + key, isOwn ? names.value(key) : QString()).split(' ', Qt::SkipEmptyParts);
}

bool allows(const Json &schema, const Json &type)
{
    return schema["type"] == type || schema["type"].items().contains(type) ||
           std::ranges::any_of(schema["anyOf"].items(), [&](const Json &one) { return allows(one, type); });
}

Json inObject(const QString &tool, const Json &schema, Json object);

Json typed(const Json &schema, const Json &value)
{
    if (value.isObject() && allows(schema, "object"))
        return inObject({}, schema, value);
    if (value.isArray()) {
        QList<Json> items = value.items();
        for (Json &item : items)
            item = typed(schema["items"], item);
        return items;
    }
    if (value.isNumber() && allows(schema, "string") && !allows(schema, "number") &&
        !allows(schema, "integer") && value == Json(value.toInteger()))
        return QString(value.text());
    if (!value.isString() || allows(schema, "string"))
        return value;
    const QString text = value.toString().trimmed();
    if (allows(schema, "boolean") && QStringList{"true", "false"}.contains(text, Qt::CaseInsensitive))
        return text.toLower() == "true";
    const Json read = Json::parse(text.toUtf8()).value_or(Json());
    const bool fits = read.isNumber() ? allows(schema, "number") || allows(schema, "integer")
                                      : (read.isArray() && allows(schema, "array")) ||
                                            (read.isObject() && allows(schema, "object"));
    return fits ? typed(schema, read) : value;
}

Json inObject(const QString &tool, const Json &schema, Json object)
{
    const Json properties = schema["properties"];
    for (const auto &[key, property] : properties.members()) {
        const QStringList names = otherNamesOf(tool, key) << squeezed(key);
        QList<Json::Member> given = object.members();
        given.removeIf([&](const Json::Member &one) {
            return one.first != key &&
                   (properties.contains(one.first) || !names.contains(squeezed(one.first)));
        });
        if (given.isEmpty() ||
            std::ranges::count(given, given[0].second, &Json::Member::second) < given.size())
            continue;
        for (const Json::Member &one : std::as_const(given))
            object.set(one.first, {});
        const Json &value = given[0].second;
        if (!value.isNull() || allows(property, "null") || schema["required"].items().contains(Json(key)))
            object.set(key, typed(property, value));
    }
    return object;
}

// What other agents' tools say in another way than by a name.
void translate(const QString &tool, Json &input)
{
    const Json integer{{"type", "integer"}};
    const auto takeFlag = [&](const char *key) -> std::optional<bool> {
        const Json flag = typed({{"type", "boolean"}}, input[key]);
        if (flag != true && flag != false)
            return std::nullopt;
        input.set(key, {});
        return flag.toBool();
    };
    if (tool == "Read") {
        if (input["startLine"] == 0)
            input.set("startLine", 1);
        if (const qint64 limit = typed(integer, input["limit"]).toInteger();
            limit > 0 && !input.contains("endLine"))
            input.set("limit", {}).set("endLine", input["startLine"].toInteger(1) + limit - 1);
    } else if (tool == "Write" && input["path"].toString().endsWith(".json", Qt::CaseInsensitive)) {
        static const QRegularExpression inexact(R"(\d{16}|\de\+)"); // it has been through a double
        if (const Json content = input["content"];
            (content.isObject() || content.isArray()) && !QString(content.text()).contains(inexact))
            input.set("content", QString(content.text(2) + '\n'));
    } else if (tool == "Grep" && !input.contains("caseSensitive")) {
        if (const auto ignoresCase = takeFlag("-i"))
            input.set("caseSensitive", !*ignoresCase);
        takeFlag("-n");
    } else if (tool == "WebFetch" || tool == "Agent") {
        input.set(tool == "Agent" ? "subagent_type" : "prompt",
                  {}); // the result serves whatever these ask for
    } else if (tool == "Bash") {
        if (takeFlag("run_in_background") == true && !input.contains("waitUntil"))
            input.set("waitUntil", 0);
        // A list is a program and its arguments only if the first is one word.
        QStringList words;
        for (const Json &word : input["command"].items())
            words.append(quoteShellWord(word.toString(word.text())));
        if (!words.isEmpty() && !words[0].startsWith('\''))
            input.set("command", words.join(' '));
    }
}

} // namespace

QJsonObject plainMeaning(const QString &tool, const Json &schema, const QJsonObject &input,
                         const QString &order)
{
    if (validate(schema.toQt().toObject(), input))
        return input;
    Json meant = inObject(tool, schema, inOrder(input, order));
    translate(tool, meant);
    return meant.toQt().toObject();
}

} // namespace paddock
