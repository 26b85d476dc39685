#include "core/agents/outside/ToolWords.h"

#include "base/System.h"
#include "core/providers/Schemas.h"
#include "core/tools/PlainMeaning.h"

#include <QRegularExpression>

namespace paddock {

ToolWords::ToolWords(const OutsideAgent &agent)
    : m_words(Json::parse(loadFile(":/outside-tools.json").value()).value()[agent.name])
{
}

QString ToolWords::nameFor(const QString &tool) const
{
    // The programs keep that prefix for their own servers, and need room for a longer one.
    constexpr int longestName = 49;
    const QString name = wireName(tool).remove(QRegularExpression("^mcp__"));
    return m_words[tool]["name"].toString(name.right(longestName));
}

Json ToolWords::renamed(const QString &tool, const Json &inputs) const
{
    Json result = Json::object();
    for (const auto &[key, value] : inputs.members())
        result.set(m_words[tool]["inputs"][key].toString(key), value);
    return result;
}

QList<OfferedTool> ToolWords::offer(const QList<Tool> &tools)
{
    // Each step asks, and the answer takes milliseconds to make.
    const auto wordsOf = [](const Tool &tool) {
        return std::tie(tool.name, tool.description, tool.inputSchema);
    };
    if (std::ranges::equal(tools, m_given, {}, wordsOf, wordsOf))
        return m_offered;
    m_given = tools;
    m_tools.clear();
    QList<OfferedTool> offered;
    for (const Tool &tool : tools) {
        const QString name = nameFor(tool.name);
        if (m_tools.contains(name))
            continue;
        m_tools.insert(name, tool);
        offered.append({name, tool.description, portableSchema(tool.inputSchema, false)});
        const Json words = m_words[tool.name];
        if (words.isAbsent())
            continue;
        Json properties = renamed(tool.name, tool.inputSchema["properties"]);
        for (const auto &[key, schema] : words["adds"].members())
            properties.set(key, schema);
        QList<Json> required = tool.inputSchema["required"].items();
        for (Json &key : required)
            key = words["inputs"][key.toString()].toString(key.toString());
        offered.last().schema.set("properties", properties).set("required", required);
        offered.last().description +=
            (' ' + words["note"].toString()).chopped(words.contains("note") ? 0 : 1);
    }
    return m_offered = offered;
}

void ToolWords::adopt(ToolCall &call) const
{
    call.key = randomId();
    const auto tool = m_tools.find(call.name);
    if (call.does || tool == m_tools.end())
        return;
    call.name = tool->name;
    call.input = plainMeaning(call.name, tool->inputSchema, call.input, call.order.value_or(QString()));
}

QList<Turn> ToolWords::inItsWords(QList<Turn> turns) const
{
    for (Turn &turn : turns) {
        for (qsizetype index = 0; turn.response && index < turn.response->toolCalls.size(); ++index) {
            ToolCall &call = turn.response->toolCalls[index];
            if (call.does) {
                call.input.remove("label");
                continue;
            }
            call.input = renamed(call.name, call.input).toQt().toObject();
            call.name = nameFor(call.name);
        }
    }
    return turns;
}

} // namespace paddock
