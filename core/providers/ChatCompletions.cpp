#include "core/providers/Wire.h"

#include <QRegularExpression>

namespace paddock {

namespace {

class ChatWriter : public RequestWriter {
public:
    using RequestWriter::RequestWriter;

private:
    bool speaks(Dialect dialect) const { return m_endpoint.provider.dialect == dialect; }

    Json settings() const
    {
        const ModelChoice &model = m_endpoint.model;
        Json fields{{"model", model.name}, {"stream", true}};
        if (!speaks(Dialect::Mistral))
            fields.set("stream_options", Json{{"include_usage", true}});
        if (model.maxOutputTokens) {
            static const QRegularExpression openAiReasoner("^(o\\d|gpt-[5-9])");
            const bool hasNewName = speaks(Dialect::OpenAi) || model.name.contains(openAiReasoner);
            fields.set(hasNewName ? "max_completion_tokens" : "max_tokens", *model.maxOutputTokens);
        }
        if (!model.effort.isEmpty() && speaks(Dialect::OpenRouter))
            fields.set("reasoning", Json{{"effort", model.effort}});
        else if (!model.effort.isEmpty())
            fields.set("reasoning_effort", model.effort);
        if (speaks(Dialect::OpenAi) && !m_preamble.cacheKey.isEmpty())
            fields.set("prompt_cache_key", m_preamble.cacheKey);
        if (speaks(Dialect::OpenRouter) && model.name.startsWith("anthropic/"))
            fields.set("cache_control", Json{{"type", "ephemeral"}});
        return fields;
    }

    QByteArray opening() const override
    {
        QList<Json> tools;
        for (const OfferedTool &tool : m_preamble.tools)
            tools.append(
                {{"type", "function"},
                 {"function", declaration(tool, {}, "parameters", OptionalProperties::RequiredButNullable)}});
        QByteArray bytes = openList(settings().set("tools", tools.isEmpty() ? Json() : tools), "messages");
        if (!m_preamble.systemPrompt.isEmpty())
            bytes += Json{{"role", "system"}, {"content", m_preamble.systemPrompt}}.text() + ',';
        return bytes;
    }

    void writeUserTurn(const QString &text, const QList<Image> &images) override
    {
        if (std::exchange(m_followsResults, false) && speaks(Dialect::Mistral))
            appendItem({{"role", "assistant"}, {"content", "Noted."}});
        QList<Json> parts{Json{{"type", "text"}, {"text", text}}};
        for (const Image &image : images)
            parts.append(Json{{"type", "image_url"}, {"image_url", Json{{"url", dataUrl(image)}}}});
        appendItem({{"role", "user"}, {"content", images.isEmpty() ? Json(text) : parts}});
    }

    QList<Json> callsOf(const event::Assistant &response) const
    {
        QList<Json> calls;
        for (const ToolCall &call : response.toolCalls) {
            const Json function{{"name", call.name}, {"arguments", argumentsOf(call).asText()}};
            Json entry{{"id", call.id}, {"type", "function"}, {"function", function}};
            if (const Json extra = response.native["extras"][calls.size()]; extra.isObject()) {
                entry.set("extra_content", extra);
            } else if (speaks(Dialect::Gemini) && calls.isEmpty()) {
                // Gemini's stand-in for the signature of a call that another model made.
                const Json google{{"thought_signature", "skip_thought_signature_validator"}};
                entry.set("extra_content", Json{{"google", google}});
            }
            calls.append(entry);
        }
        return calls;
    }

    void writeResponse(const event::Assistant &response, const QList<event::ToolResult> &results) override
    {
        Json message{{"role", "assistant"},
                     {"content", response.text.isEmpty() ? QJsonValue() : response.text}};
        if (!results.isEmpty())
            message.set("tool_calls", callsOf(response));
        // Only a server that sent this field gets it back: some refuse it. DeepSeek demands it, even empty.
        if (response.native["reasoning_content"].toBool())
            message.set("reasoning_content", response.reasoning);
        else if (speaks(Dialect::DeepSeek))
            message.set("reasoning_content", "");
        if (response.native["reasoning"].toBool())
            message.set("reasoning", response.reasoning);
        message.set("reasoning_details", response.native["reasoning_details"]);
        appendItem(message);

        QList<Image> images;
        for (const event::ToolResult &result : results) {
            appendItem({{"role", "tool"}, {"tool_call_id", result.call}, {"content", result.output}});
            images += result.images;
        }
        m_followsResults = !results.isEmpty();
        // A tool message holds only text.
        if (!images.isEmpty())
            writeUserTurn("These images are part of the tool results above.", images);
    }

    bool m_followsResults = false;
};

class ChatReader : public ReplyReader {
    void readEvent(const Json &event) override
    {
        const Json choice = event["choices"][0];
        readMessage(choice["delta"].isObject() ? choice["delta"] : choice["message"]);
        if (choice["error"].isObject())
            failWith(Failure::fromServer(choice["error"]));
        readFinishReason(choice["finish_reason"].toString());
        for (const Json &usage : {choice["usage"], event["x_groq"]["usage"], event["usage"]})
            readUsage(usage);
    }

    bool readDocument(const Json &document) override
    {
        readEvent(document);
        return document["choices"][0]["message"].isObject();
    }

    Json native() const override
    {
        Json native;
        if (m_sentReasoningContent)
            native.set("reasoning_content", true);
        else if (m_sentReasoning && m_details.isEmpty())
            native.set("reasoning", true);
        QList<Json> details;
        for (auto [detail, text] : m_details) {
            if (!text.isEmpty())
                detail.set(textKeyOf(detail), text);
            details.append(detail);
        }
        if (!details.isEmpty())
            native.set("reasoning_details", details);
        QList<Json> extras;
        for (qsizetype index = 0; !m_extras.isEmpty() && index < m_calls.size(); ++index) {
            if (!m_calls[index].cutOff)
                extras.append(m_extras.value(index));
        }
        if (!extras.isEmpty())
            native.set("extras", extras);
        return native;
    }

    void readMessage(const Json &message)
    {
        event::Assistant &response = m_reply.response;
        m_sentReasoningContent |= !message["reasoning_content"].toString().isEmpty();
        m_sentReasoning |= !message["reasoning"].toString().isEmpty();
        // The same text may come under several of these names.
        for (const QString &text : {message["reasoning_content"].toString(), message["reasoning"].toString(),
                                    readDetails(message["reasoning_details"].items())}) {
            response.reasoning += text;
            if (!text.isEmpty())
                break;
        }
        readContent(message["content"], response.text);
        if (const QString refusal = message["refusal"].toString(); !refusal.isEmpty()) {
            response.text += refusal;
            response.finish = Finish::Refusal;
        }
        for (const Json &part : message["tool_calls"].items()) {
            if (m_calls.size() <= maxCalls)
                readCall(part);
        }
    }

    void readContent(const Json &content, QString &target)
    {
        target += content.toString();
        for (const Json &part : content.items()) {
            target += part["text"].toString();
            readContent(part["thinking"], m_reply.response.reasoning);
        }
    }

    static QString textKeyOf(const Json &detail)
    {
        return detail["type"] == "reasoning.summary" ? "summary" : "text";
    }

    // Joins the fragments of each detail, which must go back whole. Returns their readable text.
    QString readDetails(const QList<Json> &fragments)
    {
        QString readable;
        for (const Json &fragment : fragments) {
            const bool continues = !m_details.isEmpty() && fragment["type"] != "reasoning.encrypted" &&
                                   m_details.last().first["type"] == fragment["type"] &&
                                   m_details.last().first["index"] == fragment["index"] &&
                                   m_details.last().first["signature"].toString().isEmpty();
            auto &[detail, text] = continues ? m_details.last() : m_details.emplace_back();
            for (const auto &[key, value] : fragment.members()) {
                if (!value.isNull())
                    detail.set(key, value);
            }
            const QString more = fragment[textKeyOf(fragment)].toString();
            text += more;
            readable += more;
        }
        return readable;
    }

    static bool hasWholeArguments(const PartialCall &call)
    {
        return QStringView(call.arguments).trimmed().endsWith('}') && Json::parse(call.arguments.toUtf8());
    }

    // Servers leave out, repeat or never change each of index, id and name. -1 for a new call.
    qsizetype callContinuedBy(const PartialCall &part, const Json &index) const
    {
        qsizetype sameSlot = -1;
        for (qsizetype at = m_calls.size() - 1; at >= 0; --at) {
            if (index.isNumber() && m_indexes[at] != index)
                continue;
            if (!part.id.isEmpty() && m_calls[at].id == part.id)
                return at;
            sameSlot = std::max(sameSlot, at);
        }
        if (sameSlot < 0)
            return part.id.isEmpty() && part.name.isEmpty() && !m_calls.isEmpty() &&
                           !hasWholeArguments(m_calls.last())
                       ? m_calls.size() - 1
                       : -1;
        const PartialCall &call = m_calls[sameSlot];
        if (!part.id.isEmpty() && !call.id.isEmpty())
            return part.name.isEmpty() && !hasWholeArguments(call) ? sameSlot : -1;
        if (part.name.isEmpty() || call.name.isEmpty())
            return sameSlot;
        return part.name != call.name || (part.arguments.startsWith('{') && hasWholeArguments(call))
                   ? -1
                   : sameSlot;
    }

    void readCall(const Json &json)
    {
        const PartialCall part{json["id"].toString(), json["function"]["name"].toString(),
                               argumentsText(json["function"]["arguments"])};
        const bool isBlank = part.id.isEmpty() && part.name.isEmpty() && part.arguments.isEmpty();
        qsizetype at = callContinuedBy(part, json["index"]);
        if (at < 0 && !isBlank) {
            at = m_calls.size();
            m_calls.emplace_back();
            m_indexes.append(json["index"]);
        }
        if (json["extra_content"].isObject())
            m_extras[at < 0 ? std::max<qsizetype>(0, m_calls.size() - 1) : at] = json["extra_content"];
        if (isBlank)
            return;
        PartialCall &call = m_calls[at];
        if (call.id.isEmpty())
            call.id = part.id;
        if (call.name.isEmpty())
            call.name = part.name;
        if (part.arguments != call.arguments || !hasWholeArguments(call))
            call.arguments += part.arguments;
    }

    void readFinishReason(const QString &reason)
    {
        if (reason.isEmpty())
            return;
        m_isWhole = true;
        Finish &finish = m_reply.response.finish;
        if (reason == "error" || reason == "abort" || reason == "insufficient_system_resource")
            failWith(Failure::fromServer("The response ended with the reason \"" + reason + "\"."));
        else if (reason == "content_filter")
            finish = Finish::Refusal;
        else if ((reason.endsWith("length") || reason == "max_tokens") && finish == Finish::Stop)
            finish = Finish::Length;
    }

    void readUsage(const Json &usage)
    {
        if (!usage["prompt_tokens"].isNumber() && !usage["completion_tokens"].isNumber())
            return;
        event::Assistant &response = m_reply.response;
        response.usage = Usage{tokenCount(usage["prompt_tokens"]), tokenCount(usage["completion_tokens"])};
        response.cacheReadTokens = std::max(tokenCount(usage["prompt_tokens_details"]["cached_tokens"]),
                                            tokenCount(usage["prompt_cache_hit_tokens"]));
        response.cacheWriteTokens = tokenCount(usage["prompt_tokens_details"]["cache_write_tokens"]);
        if (usage["cost"].toDouble(-1) >= 0)
            response.cost = usage["cost"].toDouble();
        m_reply.uncountedOutputTokens = std::max<qint64>(
            0, tokenCount(usage["total_tokens"]) - response.usage->input - response.usage->output);
    }

    QList<Json> m_indexes; // of each call
    QHash<qsizetype, Json> m_extras;
    QList<std::pair<Json, QString>> m_details;
    bool m_sentReasoningContent = false;
    bool m_sentReasoning = false;
};

} // namespace

Wire chatCompletionsWire()
{
    return Wire::of<ChatWriter, ChatReader>("/chat/completions", bearerHeaders);
}

} // namespace paddock
