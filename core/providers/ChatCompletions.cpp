#include "core/providers/Wire.h"

#include <QRegularExpression>

namespace paddock {

namespace {

class ChatWriter : public RequestWriter {
public:
    using RequestWriter::RequestWriter;

private:
    bool speaks(Dialect dialect) const { return m_endpoint.provider.dialect == dialect; }

    QJsonObject settings() const
    {
        const ModelChoice &model = m_endpoint.model;
        QJsonObject fields{{"model", model.name}, {"stream", true}};
        if (!speaks(Dialect::Mistral))
            fields["stream_options"] = QJsonObject{{"include_usage", true}};
        if (model.maxOutputTokens) {
            static const QRegularExpression openAiReasoner("^(o\\d|gpt-[5-9])");
            const bool hasNewName = speaks(Dialect::OpenAi) || model.name.contains(openAiReasoner);
            fields[hasNewName ? "max_completion_tokens" : "max_tokens"] = *model.maxOutputTokens;
        }
        if (!model.effort.isEmpty() && speaks(Dialect::OpenRouter))
            fields["reasoning"] = QJsonObject{{"effort", model.effort}};
        else if (!model.effort.isEmpty())
            fields["reasoning_effort"] = model.effort;
        if (speaks(Dialect::OpenAi) && !m_preamble.cacheKey.isEmpty())
            fields["prompt_cache_key"] = m_preamble.cacheKey;
        if (speaks(Dialect::OpenRouter) && model.name.startsWith("anthropic/"))
            fields["cache_control"] = QJsonObject{{"type", "ephemeral"}};
        return fields;
    }

    QByteArray opening() const override
    {
        const QByteArray tools = toolsMember([](const OfferedTool &tool) {
            return R"({"type":"function","function":)" +
                   declaration(tool, {}, "parameters", OptionalProperties::RequiredButNullable) + '}';
        });
        QByteArray bytes = openObject(settings()) + tools + "\"messages\":[";
        if (!m_preamble.systemPrompt.isEmpty())
            bytes += jsonText(QJsonObject{{"role", "system"}, {"content", m_preamble.systemPrompt}}) + ',';
        return bytes;
    }

    void writeUserTurn(const QString &text, const QList<Image> &images) override
    {
        if (std::exchange(m_followsResults, false) && speaks(Dialect::Mistral))
            appendItem({{"role", "assistant"}, {"content", "Noted."}});
        QJsonArray parts{QJsonObject{{"type", "text"}, {"text", text}}};
        for (const Image &image : images)
            parts.append(
                QJsonObject{{"type", "image_url"}, {"image_url", QJsonObject{{"url", dataUrl(image)}}}});
        appendItem({{"role", "user"}, {"content", images.isEmpty() ? QJsonValue(text) : parts}});
    }

    QJsonArray callsOf(const event::Assistant &response) const
    {
        QJsonArray calls;
        for (const ToolCall &call : response.toolCalls) {
            const QJsonObject function{{"name", wireName(call.name)},
                                       {"arguments", QString(argumentsOf(call))}};
            QJsonObject entry{{"id", call.id}, {"type", "function"}, {"function", function}};
            if (const QJsonValue extra = response.native["extras"][calls.size()]; extra.isObject()) {
                entry["extra_content"] = extra;
            } else if (speaks(Dialect::Gemini) && calls.isEmpty()) {
                // Gemini's stand-in for the signature of a call that another model made.
                const QJsonObject google{{"thought_signature", "skip_thought_signature_validator"}};
                entry["extra_content"] = QJsonObject{{"google", google}};
            }
            calls.append(entry);
        }
        return calls;
    }

    void writeResponse(const event::Assistant &response, const QList<event::ToolResult> &results) override
    {
        QJsonObject message{{"role", "assistant"},
                            {"content", response.text.isEmpty() ? QJsonValue() : response.text}};
        if (!results.isEmpty())
            message["tool_calls"] = callsOf(response);
        // Only a server that sent this field gets it back: some refuse it. DeepSeek demands it, even empty.
        if (response.native["reasoning_content"].toBool())
            message["reasoning_content"] = response.reasoning;
        else if (speaks(Dialect::DeepSeek))
            message["reasoning_content"] = "";
        message.insert("reasoning_details", response.native["reasoning_details"]);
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
    void readEvent(const QJsonObject &event) override
    {
        const QJsonValue choice = event["choices"][0];
        readMessage(choice["delta"].isObject() ? choice["delta"] : choice["message"]);
        if (choice["error"].isObject())
            failWith(Failure::fromServer(choice["error"]));
        readFinishReason(choice["finish_reason"].toString());
        for (const QJsonValue &usage : {choice["usage"], event["x_groq"]["usage"], event["usage"]})
            readUsage(usage);
    }

    bool readDocument(const QJsonObject &document) override
    {
        readEvent(document);
        return document["choices"][0]["message"].isObject();
    }

    QJsonValue native() const override
    {
        QJsonObject native;
        if (m_sentReasoningContent)
            native["reasoning_content"] = true;
        QJsonArray details;
        for (auto [detail, text] : m_details) {
            if (!text.isEmpty())
                detail[textKeyOf(detail)] = text;
            details.append(detail);
        }
        if (!details.isEmpty())
            native["reasoning_details"] = details;
        QJsonArray extras;
        for (qsizetype index = 0; !m_extras.isEmpty() && index < m_calls.size(); ++index) {
            if (!m_calls[index].cutOff)
                extras.append(m_extras.value(index));
        }
        if (!extras.isEmpty())
            native["extras"] = extras;
        return native.isEmpty() ? QJsonValue() : native;
    }

    void readMessage(const QJsonValue &message)
    {
        event::Assistant &response = m_reply.response;
        m_sentReasoningContent |= !message["reasoning_content"].toString().isEmpty();
        // The same text may come under several of these names.
        for (const QString &text : {message["reasoning_content"].toString(), message["reasoning"].toString(),
                                    readDetails(message["reasoning_details"].toArray())}) {
            response.reasoning += text;
            if (!text.isEmpty())
                break;
        }
        readContent(message["content"], response.text);
        if (const QString refusal = message["refusal"].toString(); !refusal.isEmpty()) {
            response.text += refusal;
            response.finish = Finish::Refusal;
        }
        for (const QJsonValue part : message["tool_calls"].toArray()) {
            if (m_calls.size() <= maxCalls)
                readCall(part);
        }
    }

    void readContent(const QJsonValue &content, QString &target)
    {
        target += content.toString();
        for (const QJsonValue part : content.toArray()) {
            target += part["text"].toString();
            readContent(part["thinking"], m_reply.response.reasoning);
        }
    }

    static QString textKeyOf(const QJsonValue &detail)
    {
        return detail["type"] == "reasoning.summary" ? "summary" : "text";
    }

    // Joins the fragments of each detail, which must go back whole. Returns their readable text.
    QString readDetails(const QJsonArray &fragments)
    {
        QString readable;
        for (const QJsonValue fragment : fragments) {
            const bool continues = !m_details.isEmpty() && fragment["type"] != "reasoning.encrypted" &&
                                   m_details.last().first.value("type") == fragment["type"] &&
                                   m_details.last().first.value("index") == fragment["index"] &&
                                   m_details.last().first.value("signature").toString().isEmpty();
            auto &[detail, text] = continues ? m_details.last() : m_details.emplace_back();
            for (const QString &key : fragment.toObject().keys()) {
                if (!fragment[key].isNull())
                    detail[key] = fragment[key];
            }
            const QString more = fragment[textKeyOf(fragment)].toString();
            text += more;
            readable += more;
        }
        return readable;
    }

    static bool hasWholeArguments(const PartialCall &call)
    {
        return QStringView(call.arguments).trimmed().endsWith('}') && parseJson(call.arguments.toUtf8());
    }

    // Servers leave out, repeat or never change each of index, id and name. -1 for a new call.
    qsizetype callContinuedBy(const PartialCall &part, const QJsonValue &index) const
    {
        qsizetype sameSlot = -1;
        for (qsizetype at = m_calls.size() - 1; at >= 0; --at) {
            if (index.isDouble() && m_indexes[at] != index)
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

    void readCall(const QJsonValue &json)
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

    void readUsage(const QJsonValue &usage)
    {
        if (!usage["prompt_tokens"].isDouble() && !usage["completion_tokens"].isDouble())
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

    QList<QJsonValue> m_indexes; // of each call
    QHash<qsizetype, QJsonValue> m_extras;
    QList<std::pair<QJsonObject, QString>> m_details;
    bool m_sentReasoningContent = false;
};

} // namespace

Wire chatCompletionsWire()
{
    return Wire::of<ChatWriter, ChatReader>("/chat/completions", bearerHeaders);
}

} // namespace paddock
