#include "core/providers/Wire.h"

namespace paddock {

namespace {

// The protocol demands an output limit. These leave room for thinking and a long file.
constexpr qint64 usualOutputLimit = 64'000;
constexpr qint64 outputLimitAtLowEffort = 32'000;
constexpr qint64 outputLimitOfUnknownModel = 8192;
constexpr qint64 leastThinkingBudget = 1024;

class AnthropicWriter : public RequestWriter {
public:
    using RequestWriter::RequestWriter;

private:
    static Json cacheMark() { return {{"type", "ephemeral"}}; }
    static Json textBlock(const QString &text) { return {{"type", "text"}, {"text", text}}; }

    static QList<Json> contentBlocks(const QString &text, const QList<Image> &images)
    {
        QList<Json> blocks;
        for (const Image &image : images) {
            const Json source{
                {"type", "base64"}, {"media_type", image.mediaType}, {"data", toJsonValue(image.bytes)}};
            blocks.append(Json{{"type", "image"}, {"source", source}});
        }
        blocks.append(textBlock(text));
        return blocks;
    }

    void addThinking(Json &fields, qint64 outputLimit) const
    {
        const QString &effort = m_endpoint.model.effort;
        if (effort == "none") {
            fields.set("thinking", Json{{"type", "disabled"}});
        } else if (!m_endpoint.facts.thinkingBudget) {
            // Unless a summary is asked for, the reasoning arrives blank.
            if (!effort.isEmpty() || m_endpoint.facts.thinks)
                fields.set("thinking", Json{{"type", "adaptive"}, {"display", "summarized"}});
            if (!effort.isEmpty())
                fields.set("output_config", Json{{"effort", effort == "minimal" ? "low" : effort}});
        } else if (!effort.isEmpty() && outputLimit > leastThinkingBudget) {
            static const QHash<QString, int> percent{
                {"minimal", 0}, {"low", 10}, {"medium", 30}, {"high", 50}};
            const qint64 budget =
                std::max(leastThinkingBudget, outputLimit * percent.value(effort, 75) / 100);
            fields.set("thinking", Json{{"type", "enabled"}, {"budget_tokens", budget}});
        }
    }

    // A history that holds calls must define tools, even when none is offered any more.
    void addFormerTools(Json &fields) const
    {
        QStringList names = m_calledTools.values();
        names.sort();
        QList<Json> tools;
        for (const QString &name : names)
            tools.append(Json{{"name", name}, {"input_schema", Json{{"type", "object"}}}});
        fields.set("tools", tools);
        fields.set("tool_choice", Json{{"type", "none"}});
    }

    QByteArray opening() const override
    {
        const bool thinksLittle = allEfforts().first(4).contains(m_endpoint.model.effort);
        const qint64 outputLimit = m_endpoint.model.maxOutputTokens.value_or(
            std::min(thinksLittle ? outputLimitAtLowEffort : usualOutputLimit,
                     m_endpoint.facts.maxOutputTokens.value_or(outputLimitOfUnknownModel)));
        Json fields{{"model", m_endpoint.model.name}, {"stream", true}, {"max_tokens", outputLimit}};
        addThinking(fields, outputLimit);
        if (!m_preamble.systemPrompt.trimmed().isEmpty()) {
            Json system = textBlock(m_preamble.systemPrompt);
            system.set("cache_control", cacheMark());
            fields.set("system", QList<Json>{system});
        }
        if (m_preamble.tools.isEmpty() && !m_calledTools.isEmpty())
            addFormerTools(fields);
        QList<Json> tools;
        for (const OfferedTool &tool : m_preamble.tools)
            tools.append(declaration(tool, {}, "input_schema", OptionalProperties::Kept));
        if (!tools.isEmpty()) {
            tools.last().set("cache_control", cacheMark());
            fields.set("tools", tools);
        }
        return openList(fields, "messages");
    }

    // Roles must alternate, so the last message stays open for more blocks.
    void appendBlock(const QByteArray &role, const Json &block)
    {
        if (m_role.isEmpty() && role != "user")
            appendBlock("user", textBlock("(The conversation begins.)"));
        if (role == m_role)
            append(",");
        else
            append((m_role.isEmpty() ? "" : "]},") + (R"({"role":")" + role + R"(","content":[)"));
        m_role = role;
        append(block.text());
    }

    void writeUserTurn(const QString &text, const QList<Image> &images) override
    {
        for (const Json &block : contentBlocks(text, images))
            appendBlock("user", block);
    }

    void writeResponse(const event::Assistant &response, const QList<event::ToolResult> &results) override
    {
        QList<ToolCall> calls = response.toolCalls;
        const auto appendNextCall = [&] {
            const ToolCall call = calls.takeFirst();
            appendBlock(
                "assistant",
                {{"type", "tool_use"}, {"id", call.id}, {"name", call.name}, {"input", argumentsOf(call)}});
        };
        for (const Json &block :
             response.native.isArray() ? Json(response.native).items() : QList{textBlock(response.text)}) {
            if (block["type"] == "tool_use" && !calls.isEmpty())
                appendNextCall();
            else if (block["type"].toString().endsWith("thinking") ||
                     !block["text"].toString().trimmed().isEmpty())
                appendBlock("assistant", block);
        }
        while (!calls.isEmpty())
            appendNextCall();

        for (const event::ToolResult &result : results) {
            Json block{{"type", "tool_result"}, {"tool_use_id", result.call}, {"content", result.output}};
            if (!result.images.isEmpty())
                block.set("content", contentBlocks(result.output, result.images));
            if (!result.ok)
                block.set("is_error", true);
            appendBlock("user", block);
        }
    }

    // The newest block carries a cache mark, so the next request finds all of this one cached.
    QByteArray closing() const override { return ",\"cache_control\":" + cacheMark().text() + "}]}]}"; }
    bool needsUniqueCallIds() const override { return true; }

    QByteArray m_role;
};

class AnthropicReader : public ReplyReader {
    struct Block {
        Json start;
        QString text;
        QString signature;
        qsizetype call = -1;
        bool hasStreamedInput = false;
    };

    void readEvent(const Json &event) override
    {
        const QString type = event["type"].toString();
        if (type == "content_block_delta") {
            readDelta(event["index"].toInteger(), event["delta"]);
        } else if (type == "content_block_start") {
            startBlock(event["index"].toInteger(), event["content_block"]);
        } else if (type == "message_start") {
            readUsage(event["message"]["usage"]);
        } else if (type == "message_delta") {
            readUsage(event["usage"]);
            readStopReason(event["delta"]["stop_reason"].toString());
        } else if (type == "message_stop") {
            m_isWhole = m_hasEnded = true;
        }
    }

    bool readDocument(const Json &document) override
    {
        for (const Json &block : document["content"].items())
            startBlock(m_blocks.size(), block);
        readUsage(document["usage"]);
        readStopReason(document["stop_reason"].toString());
        return document["content"].isArray();
    }

    // The blocks in their order, when some are thinking. A call is only marked: the event has the rest.
    Json native() const override
    {
        QList<Json> blocks;
        bool hasThinking = false;
        for (const Block &block : m_blocks) {
            const QString type = block.start["type"].toString();
            if (type == "thinking" && !block.signature.isEmpty())
                blocks.append(Json{{"type", type}, {"thinking", block.text}, {"signature", block.signature}});
            else if (type == "redacted_thinking")
                blocks.append(block.start);
            else if (type == "text")
                blocks.append(Json{{"type", type}, {"text", block.text}});
            else if (block.call >= 0 && !m_calls[block.call].cutOff)
                blocks.append(Json{{"type", type}});
            hasThinking |= type.endsWith("thinking");
        }
        return hasThinking ? blocks : Json();
    }

    void startBlock(int index, const Json &start)
    {
        m_placeOfIndex[index] = m_blocks.size();
        Block &block = m_blocks.emplace_back(Block{start});
        if (start["type"] == "tool_use") {
            block.call = m_calls.size();
            const QString input =
                start["input"].members().isEmpty() ? QString() : argumentsText(start["input"]);
            m_calls.append({start["id"].toString(), start["name"].toString(), input});
        }
        readDelta(index, start);
    }

    void readDelta(int index, const Json &delta)
    {
        if (!m_placeOfIndex.contains(index))
            startBlock(index, {{"type", delta["thinking"].isString() ? "thinking" : "text"}});
        Block &block = m_blocks[m_placeOfIndex[index]];
        const QString text = delta["text"].toString();
        const QString thinking = delta["thinking"].toString();
        m_reply.response.text += text;
        m_reply.response.reasoning += thinking;
        block.text += text + thinking;
        block.signature += delta["signature"].toString();
        if (const QString json = delta["partial_json"].toString(); block.call >= 0 && !json.isEmpty()) {
            if (!std::exchange(block.hasStreamedInput, true))
                m_calls[block.call].arguments.clear();
            m_calls[block.call].arguments += json;
        }
    }

    void readStopReason(const QString &reason)
    {
        m_isWhole |= !reason.isEmpty();
        if (reason == "refusal")
            m_reply.response.finish = Finish::Refusal;
        else if (reason == "max_tokens")
            m_reply.response.finish = Finish::Length;
        else if (reason == "schema_enforcement_failed")
            failWith({Failure::Kind::Transient, "The model's response did not fit a tool's schema."});
        else if (reason == "model_context_window_exceeded")
            failWith({Failure::Kind::Overflow, "The model's context filled up during its response."});
    }

    // A later report holds only the counts that changed.
    void readUsage(const Json &report)
    {
        for (const auto &[key, count] : report.members()) {
            if (count.isNumber())
                m_counts[key] = tokenCount(count);
        }
        if (m_counts.isEmpty())
            return;
        event::Assistant &response = m_reply.response;
        response.cacheReadTokens = m_counts.value("cache_read_input_tokens");
        response.cacheWriteTokens = m_counts.value("cache_creation_input_tokens");
        response.usage =
            Usage{m_counts.value("input_tokens") + response.cacheReadTokens + response.cacheWriteTokens,
                  m_counts.value("output_tokens")};
    }

    QList<Block> m_blocks;
    QHash<int, qsizetype> m_placeOfIndex;
    QHash<QString, qint64> m_counts;
};

HttpHeaders anthropicHeaders(const QByteArray &key)
{
    HttpHeaders headers{{"anthropic-version", "2023-06-01"}};
    if (!key.isEmpty())
        headers.append({"x-api-key", key});
    return headers;
}

} // namespace

Wire anthropicMessagesWire()
{
    return Wire::of<AnthropicWriter, AnthropicReader>("/messages", anthropicHeaders);
}

} // namespace paddock
