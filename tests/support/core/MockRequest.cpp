#include "tests/support/core/MockModel.h"

namespace paddock::test {

namespace {

QStringList textsOf(const QJsonValue &content)
{
    if (content.isString())
        return {content.toString()};
    QStringList texts;
    for (const QJsonValue part : content.toArray()) {
        if (part["text"].isString())
            texts.append(part["text"].toString());
    }
    return texts;
}

QJsonValue declarationOf(const QJsonValue &tool)
{
    return tool["function"].isObject() ? tool["function"] : tool;
}

} // namespace

QString MockRequest::protocol() const
{
    if (path.endsWith("/chat/completions"))
        return "openai";
    if (path.endsWith("/messages"))
        return "anthropic";
    return path.endsWith("/responses") ? "openai-responses" : "";
}

QJsonObject MockRequest::json() const
{
    return parseJson(bytes).value_or(QJsonValue()).toObject();
}

QJsonArray MockRequest::messages() const
{
    return json().value(protocol() == "openai-responses" ? "input" : "messages").toArray();
}

QString MockRequest::systemPrompt() const
{
    if (protocol() != "openai")
        return textsOf(json().value(protocol() == "anthropic" ? "system" : "instructions")).join('\n');
    const QJsonValue first = messages().at(0);
    return first["role"] == "system" ? first["content"].toString() : QString();
}

QStringList MockRequest::toolNames() const
{
    QStringList names;
    for (const QJsonValue tool : json().value("tools").toArray())
        names.append(declarationOf(tool)["name"].toString());
    return names;
}

QString MockRequest::toolDescription(const QString &name) const
{
    const QJsonValue tool = json().value("tools").toArray().at(toolNames().indexOf(name));
    return declarationOf(tool)["description"].toString();
}

QStringList MockRequest::userTexts() const
{
    QStringList texts;
    for (const QJsonValue message : messages()) {
        if (message["role"] == "user")
            texts += textsOf(message["content"]);
    }
    return texts;
}

QStringList MockRequest::toolResults() const
{
    QStringList results;
    for (const QJsonValue message : messages()) {
        if (message["role"] == "tool")
            results.append(message["content"].toString());
        if (message["type"] == "function_call_output")
            results.append(textsOf(message["output"]).join('\n'));
        for (const QJsonValue block : message["content"].toArray()) {
            if (block["type"] == "tool_result")
                results.append(textsOf(block["content"]).join('\n'));
        }
    }
    return results;
}

QString MockRequest::lastToolResult() const
{
    const QStringList results = toolResults();
    return results.isEmpty() ? "(no tool result)" : results.last();
}

} // namespace paddock::test
