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

void demandPortableSchema(const QJsonValue &schema, const QString &model, const QString &place)
{
    demand(schema["type"] != "array" || !model.startsWith("gpt") || schema["items"].isObject(),
           place + ": array schema missing items");
    for (const char *keyword : {"$ref", "const", "additionalProperties"})
        demand(!model.startsWith("gemini") || schema[keyword].isUndefined(),
               place + ": Unknown name " + keyword);
    for (const QJsonValue property : schema["properties"].toObject())
        demandPortableSchema(property, model, place);
}

// The rules of single makers and models.
void checkModelRules(const MockRequest &request, const QJsonObject &body)
{
    const QString model = body["model"].toString();
    const auto isNamed = [&](const char *pattern) { return model.contains(QRegularExpression(pattern)); };
    const QString effort = body["reasoning_effort"].toString(body["reasoning"]["effort"].toString());
    if (request.protocol() == "openai" && body.contains("tools")) {
        demand(!isNamed("^gpt-(5\\.6|6)") && (effort.isEmpty() || !isNamed("^gpt-5\\.[45]")),
               "Function tools are not supported for this model in /v1/chat/completions. Please use "
               "/v1/responses.");
        demand(body["tools"].toArray().size() <= 128,
               "Invalid 'tools': array too long. Expected at most 128.");
    }
    demand(!isNamed("^gpt-6.*astra") || (effort != "none" && effort != "minimal"),
           "Unsupported effort: " + effort);
    demand(!isNamed("^claude-opus-5-5") || body["thinking"]["type"] != "disabled",
           "This model always thinks");
    demand(request.protocol() != "anthropic" || request.bytes.count("\"base64\"") <= 20 ||
               !request.bytes.contains(QByteArray("LARGE ").toBase64()),
           "An image exceeds the size allowed for many-image requests: 2000 pixels");
}

void checkTools(const MockRequest &request, const QString &model, const QJsonValue &tools)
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
        const QString place = QString("tools.%1.input_schema").arg(names.size() - 1);
        for (const char *keyword : {"anyOf", "oneOf", "allOf"})
            demand(schema[keyword].isUndefined(),
                   place + " does not support oneOf, allOf, or anyOf at the top level");
        for (const QString &key : isAnthropic ? schema["properties"].toObject().keys() : QStringList())
            demand(key.contains(QRegularExpression("^[\\w.-]{1,64}$")),
                   place + ".properties: keys should match a pattern");
        demandPortableSchema(schema, model, place);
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
            demand(reasoning.isEmpty() ||
                       message[body["model"] == "qwen3" ? "reasoning" : "reasoning_content"] == reasoning,
                   "The reasoning_content must be passed back");
            open.append(id);
        }
    }
    demand(open.isEmpty(), "These calls have no result: " + open.join(", "));
}

void checkAnthropicMessage(const QJsonObject &body, qsizetype index, const MockMemory &memory,
                           QStringList &open, QSet<QString> &ids)
{
    const QJsonValue message = body["messages"][index];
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
            demand(
                !isRecentClaude(body) || memory.prefixOfThinking.value(thinking) == prefixOf(body, index),
                "Invalid `signature` in `thinking` block. The block is bound to a different conversation.");
        } else if (type == "tool_use") {
            const QString id = block["id"].toString();
            demandName(id);
            demandName(block["name"]);
            demand(!ids.contains(id), "tool_use ids must be unique");
            demand(block["input"].isObject(), "A tool_use's input must be an object");
            demand(isRecentClaude(body) ||
                       memory.reasoningOfCall.value("anthropic" + id, thinking) == thinking,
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
    for (qsizetype index = 0; index < body["messages"].toArray().size(); ++index) {
        demand(body["messages"][index]["role"] == expectedRole, "Roles must alternate, starting with user");
        expectedRole = expectedRole == "user" ? "assistant" : "user";
        checkAnthropicMessage(body, index, memory, open, ids);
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

bool isRecentClaude(const QJsonObject &body)
{
    return body["model"].toString().contains(QRegularExpression("^claude-[a-z]+-[5-9]"));
}

QByteArray prefixOf(const QJsonObject &body, qsizetype messages)
{
    QJsonArray prefix{body["system"], body["tools"]};
    for (qsizetype index = 0; index < messages; ++index)
        prefix.append(body["messages"][index]);
    return QString(jsonText(prefix)).remove(R"("cache_control":{"type":"ephemeral"},)").toUtf8();
}

QString unpairedCallIn(const MockRequest &request)
{
    QStringList open;
    for (const QJsonValue message : request.messages()) {
        for (const QJsonValue part : message["content"].toArray({message})) {
            const QString id = part["call_id"].toString(part["tool_use_id"].toString(part["id"].toString()));
            if (part["type"] == "tool_use" || part["type"] == "function_call")
                open.append(id);
            else if ((part["type"] == "tool_result" || part["type"] == "function_call_output") &&
                     !open.removeOne(id))
                return "This result answers no call: " + id;
        }
    }
    return open.isEmpty() ? QString() : "These calls have no result: " + open.join(", ");
}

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
        checkModelRules(request, body);
        checkTools(request, body["model"].toString(), body["tools"]);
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
