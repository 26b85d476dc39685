#include "tests/support/core/MockProtocols.h"

#include <QRegularExpression>
#include <QStringDecoder>

namespace paddock::test {

namespace {

struct Refusal {
    QString reason;
};

void demand(bool holds, const QString &reason)
{
    if (!holds)
        throw Refusal{reason};
}

void demandKeys(const QJsonValue &object, const QString &allowed)
{
    for (const QString &key : object.toObject().keys())
        demand(allowed.split(' ').contains(key), "Unknown parameter: " + key);
}

void demandName(const QJsonValue &name)
{
    static const QRegularExpression pattern("\\A[A-Za-z0-9_-]{1,64}\\z");
    demand(pattern.match(name.toString()).hasMatch(), "Invalid name or id: '" + name.toString() + "'");
}

void demandStrictSchema(const QJsonValue &schema)
{
    if (schema["items"].isObject())
        demandStrictSchema(schema["items"]);
    if (!schema["properties"].isObject())
        return;
    demand(schema["additionalProperties"] == false, "A strict schema needs additionalProperties: false");
    const QJsonObject properties = schema["properties"].toObject();
    for (const QString &key : properties.keys()) {
        demand(schema["required"].toArray().contains(key), "A strict schema must require " + key);
        demandStrictSchema(properties[key]);
    }
}

void checkTools(const MockRequest &request, const QJsonValue &tools)
{
    demand(tools.isUndefined() || !tools.toArray().isEmpty(), "tools must not be empty");
    const bool isAnthropic = request.protocol() == "anthropic";
    QSet<QString> names;
    for (const QJsonValue entry : tools.toArray()) {
        const QJsonValue tool = request.protocol() == "openai" ? entry["function"] : entry;
        demand(isAnthropic || entry["type"] == "function", "A tool needs type: function");
        demandName(tool["name"]);
        demand(!names.contains(tool["name"].toString()), "Tool names must be unique");
        names.insert(tool["name"].toString());
        const QJsonValue schema = tool[isAnthropic ? "input_schema" : "parameters"];
        demand(schema["type"] == "object", "A tool's schema must have type: object");
        // Responses takes a tool as strict unless told otherwise.
        if (!isAnthropic && tool["strict"].toBool(request.protocol() == "openai-responses"))
            demandStrictSchema(schema);
    }
}

void checkChat(const QJsonObject &body, const MockMemory &memory)
{
    demandKeys(body, "model messages tools tool_choice stream stream_options max_tokens "
                     "max_completion_tokens reasoning_effort prompt_cache_key");
    QStringList open;
    for (const QJsonValue message : body["messages"].toArray()) {
        const QString role = message["role"].toString();
        if (role == "tool") {
            demand(open.removeOne(message["tool_call_id"].toString()), "A tool message answers no open call");
            demand(message["content"].isString(), "A tool message's content must be text");
            continue;
        }
        demand(open.isEmpty(), "These calls have no result: " + open.join(", "));
        demand(role == "system" || role == "user" || role == "assistant", "Unknown role: " + role);
        const QJsonArray calls = message["tool_calls"].toArray();
        demand(message["tool_calls"].isUndefined() || !calls.isEmpty(), "tool_calls must not be empty");
        demand(!calls.isEmpty() || message["content"].isString() || message["content"].isArray(),
               "A message needs content");
        for (const QJsonValue call : calls) {
            const QString id = call["id"].toString();
            demand(!id.isEmpty() && id.size() <= 40 && !open.contains(id), "Invalid call id: " + id);
            demandName(call["function"]["name"]);
            demand(parseJson(call["function"]["arguments"].toString().toUtf8()).value_or(0).isObject(),
                   "arguments must be a JSON object in a string");
            const QString reasoning = memory.reasoningOfCall.value("openai" + id);
            demand(reasoning.isEmpty() || message["reasoning_content"] == reasoning,
                   "The reasoning_content must be passed back");
            open.append(id);
        }
    }
    demand(open.isEmpty(), "These calls have no result: " + open.join(", "));
}

void checkAnthropicMessage(const QJsonValue &message, const MockMemory &memory, QStringList &open,
                           QSet<QString> &ids)
{
    const QJsonArray blocks = message["content"].toArray();
    demand(!blocks.isEmpty() || !message["content"].toString().isEmpty(), "A message must not be empty");
    QStringList unanswered = std::exchange(open, {});
    QString thinking;
    for (const QJsonValue block : blocks) {
        const QString type = block["type"].toString();
        if (type == "tool_result") {
            demand(message["role"] == "user" && unanswered.removeOne(block["tool_use_id"].toString()),
                   "A tool_result answers no tool_use of the message before");
            continue;
        }
        demand(unanswered.isEmpty(), "tool_result blocks must come first");
        if (type == "text") {
            demand(!block["text"].toString().trimmed().isEmpty(), "Text blocks must not be blank");
        } else if (type == "thinking") {
            thinking = block["thinking"].toString();
            demand(block["signature"] == mockSignature(thinking), "Invalid signature in a thinking block");
        } else if (type == "tool_use") {
            const QString id = block["id"].toString();
            demandName(id);
            demandName(block["name"]);
            demand(!ids.contains(id), "tool_use ids must be unique");
            demand(block["input"].isObject(), "A tool_use's input must be an object");
            demand(memory.reasoningOfCall.value("anthropic" + id, thinking) == thinking,
                   "The thinking block must be passed back");
            ids.insert(id);
            open.append(id);
        } else {
            demand(type == "image" || type == "redacted_thinking", "Unknown block: " + type);
        }
    }
    demand(unanswered.isEmpty(), "These calls have no result: " + unanswered.join(", "));
}

void checkAnthropic(const MockRequest &request, const QJsonObject &body, const MockMemory &memory)
{
    demandKeys(body, "model messages system tools tool_choice stream max_tokens thinking output_config "
                     "cache_control");
    demand(request.headers.value("anthropic-version") == "2023-06-01", "anthropic-version is required");
    demand(body["max_tokens"].toInteger() > 0, "max_tokens is required");
    if (const QJsonValue budget = body["thinking"]["budget_tokens"]; budget.isDouble()) {
        demand(budget.toInteger() >= 1024 && budget.toInteger() < body["max_tokens"].toInteger(),
               "budget_tokens must be at least 1024 and below max_tokens");
    }
    demand(request.bytes.count("\"cache_control\":{") <= 4, "At most 4 blocks may have cache_control");

    QStringList open;
    QSet<QString> ids;
    QString expectedRole = "user";
    for (const QJsonValue message : body["messages"].toArray()) {
        demand(message["role"] == expectedRole, "Roles must alternate, starting with user");
        expectedRole = expectedRole == "user" ? "assistant" : "user";
        checkAnthropicMessage(message, memory, open, ids);
    }
    demand(expectedRole == "assistant", "The conversation must end with a user message");
    demand(ids.isEmpty() || body.contains("tools"), "A history with tool_use blocks must define tools");
}

void checkResponses(const QJsonObject &body, const MockMemory &memory)
{
    demandKeys(body, "model input instructions tools tool_choice stream store include reasoning "
                     "max_output_tokens prompt_cache_key");
    QStringList open;
    QString reasoning;
    QString previous;
    for (const QJsonValue item : body["input"].toArray()) {
        const QString type = item["type"].toString("message");
        const bool fromUser = type == "function_call_output" || item["role"] == "user";
        demand(previous != "reasoning" || !fromUser, "A reasoning item lacks its following item");
        if (fromUser)
            reasoning.clear();
        if (type == "reasoning") {
            reasoning = item["summary"][0]["text"].toString();
            demand(item["encrypted_content"] == mockSignature(reasoning), "Reasoning could not be verified");
        } else if (type == "function_call") {
            const QString id = item["call_id"].toString();
            demandName(id);
            demandName(item["name"]);
            demand(item["arguments"].isString(), "arguments must be a string");
            demand(memory.reasoningOfCall.value("openai-responses" + id, reasoning) == reasoning,
                   "A function_call lacks its reasoning item");
            open.append(id);
        } else if (type == "function_call_output") {
            demand(open.removeOne(item["call_id"].toString()), "No call found for a function_call_output");
        } else {
            demand(type == "message", "Unknown item: " + type);
            demand(!fromUser || open.isEmpty(), "These calls have no output: " + open.join(", "));
            for (const QJsonValue part : item["content"].toArray())
                demand(part["type"].toString().startsWith("input_") == fromUser, "Invalid content type");
        }
        previous = type;
    }
    demand(open.isEmpty(), "These calls have no output: " + open.join(", "));
}

} // namespace

QString faultOf(const MockRequest &request, const MockMemory &memory)
{
    try {
        static const QRegularExpression loneSurrogate(R"((?<!\\)(\\\\)*\\u[dD][89a-fA-F])");
        QStringDecoder decoder(QStringDecoder::Utf8);
        const QString text = decoder(request.bytes);
        // Qt writes a whole pair as UTF-8, so an escaped surrogate is a lone one.
        demand(!decoder.hasError() && !text.contains(loneSurrogate), "The body is not valid Unicode");
        demand(request.headers.value("content-type").startsWith("application/json"), "The body must be JSON");
        const QJsonObject body = request.json();
        demand(!body["model"].toString().isEmpty(), "The body must be a JSON object with a model");
        demand(body["stream"] == true, "This server only streams");
        demand(!request.messages().isEmpty(), "At least one message is required");
        demand(!body.contains("tool_choice") || body.contains("tools"), "tool_choice needs tools");
        checkTools(request, body["tools"]);
        if (request.protocol() == "openai")
            checkChat(body, memory);
        else if (request.protocol() == "anthropic")
            checkAnthropic(request, body, memory);
        else
            checkResponses(body, memory);
    } catch (const Refusal &refusal) {
        return refusal.reason;
    }
    return {};
}

} // namespace paddock::test
