#include "core/providers/Wire.h"

#include <QMap>

namespace paddock {

namespace {

class ResponsesWriter : public RequestWriter {
public:
    using RequestWriter::RequestWriter;

private:
    static QList<Json> inputParts(const QString &text, const QList<Image> &images)
    {
        QList<Json> parts{Json{{"type", "input_text"}, {"text", text}}};
        for (const Image &image : images)
            parts.append(Json{{"type", "input_image"}, {"image_url", dataUrl(image)}, {"detail", "auto"}});
        return parts;
    }

    QByteArray opening() const override
    {
        const ModelChoice &model = m_endpoint.model;
        Json fields{{"model", model.name}, {"stream", true}, {"store", false}};
        // The GPT-4 family does not reason, and refuses the request for it.
        if (!model.name.startsWith("gpt-4"))
            fields.set("include", QList<Json>{"reasoning.encrypted_content"});
        if (!m_preamble.systemPrompt.isEmpty())
            fields.set("instructions", m_preamble.systemPrompt);
        if (model.maxOutputTokens)
            fields.set("max_output_tokens", *model.maxOutputTokens);
        if (!model.effort.isEmpty())
            fields.set("reasoning", Json{{"effort", model.effort}, {"summary", "auto"}});
        if (m_endpoint.provider.dialect == Dialect::OpenAi && !m_preamble.cacheKey.isEmpty())
            fields.set("prompt_cache_key", m_preamble.cacheKey);
        QList<Json> tools;
        for (const OfferedTool &tool : m_preamble.tools)
            tools.append(declaration(tool, {{"type", "function"}, {"strict", false}}, "parameters",
                                     OptionalProperties::RequiredButNullable));
        return openList(fields.set("tools", tools.isEmpty() ? Json() : tools), "input");
    }

    void writeUserTurn(const QString &text, const QList<Image> &images) override
    {
        appendItem({{"type", "message"}, {"role", "user"}, {"content", inputParts(text, images)}});
    }

    void writeResponse(const event::Assistant &response, const QList<event::ToolResult> &results) override
    {
        QList<ToolCall> calls = response.toolCalls;
        const auto appendNextCall = [&](Json item) {
            const ToolCall call = calls.takeFirst();
            item.set("type", "function_call");
            item.set("call_id", call.id);
            item.set("name", call.name);
            item.set("arguments", argumentsOf(call).asText());
            appendItem(item);
        };
        if (!response.native.isArray() && !response.text.isEmpty()) {
            const Json part{{"type", "output_text"}, {"text", response.text}, {"annotations", QList<Json>()}};
            appendItem({{"type", "message"}, {"role", "assistant"}, {"content", QList<Json>{part}}});
        }
        for (const Json &item : Json(response.native).items()) {
            if (item["type"] != "function_call")
                appendItem(item);
            else if (!calls.isEmpty())
                appendNextCall(item);
        }
        while (!calls.isEmpty())
            appendNextCall({});

        for (const event::ToolResult &result : results) {
            const Json output =
                result.images.isEmpty() ? Json(result.output) : inputParts(result.output, result.images);
            appendItem({{"type", "function_call_output"}, {"call_id", result.call}, {"output", output}});
        }
    }
};

class ResponsesReader : public ReplyReader {
    struct Item {
        Json json;
        QString streamed; // its text, reasoning or arguments so far
        qsizetype call = -1;
        bool isDone = false;
    };

    void readEvent(const Json &event) override
    {
        const QString type = event["type"].toString();
        const int index = event["output_index"].toInteger(m_items.isEmpty() ? 0 : m_items.lastKey());
        if (type.endsWith(".delta")) {
            readDelta(m_items[index], type, event["delta"].toString());
        } else if (type == "response.output_item.added") {
            m_items[event["output_index"].toInteger(m_items.size())].json = event["item"];
        } else if (type == "response.function_call_arguments.done") {
            m_items[index].streamed = argumentsText(event["arguments"]);
        } else if (type == "response.output_item.done") {
            const bool isNext = !event.contains("output_index") && m_items.value(index).isDone;
            finishItem(m_items[isNext ? m_items.size() : index], event["item"]);
        } else if (type == "response.completed" || type == "response.incomplete" ||
                   type == "response.failed") {
            readEnd(event["response"], event["response"]["status"].toString(type.section('.', 1)));
        }
    }

    std::pair<QString, QString> newestCall() const override
    {
        const Item last = m_items.isEmpty() ? Item() : m_items.last();
        return {last.json["name"].toString(),
                last.json["type"] == "function_call" ? last.streamed : QString()};
    }

    bool readDocument(const Json &document) override
    {
        if (document["output"].isArray())
            readEnd(document, document["status"].toString());
        return document["output"].isArray();
    }

    // The items in their order, when some are reasoning or have a phase. A call keeps only its item id.
    Json native() const override
    {
        QList<Json> items;
        QList<Json> reasoning; // goes back only with the item that follows it
        bool isNeeded = false;
        for (const Item &item : m_items) {
            if (item.json["type"] == "reasoning") {
                // Nothing is stored on the server, so a bare id would not be found.
                if (item.json["encrypted_content"].isString() || !item.json["content"].items().isEmpty())
                    reasoning.append(item.json);
                continue;
            }
            const bool isCall = item.call >= 0 && !m_calls[item.call].cutOff;
            if (!isCall && (item.json["type"] != "message" || item.json["content"].items().isEmpty()))
                continue;
            Json kept = isCall ? Json{{"type", "function_call"}} : item.json;
            // An item's id ties it to the reasoning before it.
            kept.set("id", reasoning.isEmpty() ? Json() : item.json["id"]);
            isNeeded |= !reasoning.isEmpty() || item.json["phase"].isString();
            items << std::exchange(reasoning, {}) << kept;
        }
        return isNeeded ? items : Json();
    }

    void readDelta(Item &item, const QString &type, const QString &delta)
    {
        event::Assistant &response = m_reply.response;
        if (type == "response.refusal.delta")
            response.finish = Finish::Refusal;
        if (type == "response.output_text.delta" || type == "response.refusal.delta")
            response.text += delta;
        else if (type.startsWith("response.reasoning"))
            response.reasoning += delta;
        else if (type != "response.function_call_arguments.delta")
            return;
        item.streamed += delta;
    }

    void finishItem(Item &item, const Json &json)
    {
        if (std::exchange(item.isDone, true))
            return;
        item.json = json;
        if (json["type"] == "function_call") {
            const QString arguments = argumentsText(json["arguments"]);
            item.call = m_calls.size();
            m_calls.append({json["call_id"].toString(), json["name"].toString(),
                            arguments.isEmpty() ? item.streamed : arguments, json["status"] == "incomplete"});
        } else if (item.streamed.isEmpty()) {
            const QString type =
                json["type"] == "reasoning" ? "response.reasoning" : "response.output_text.delta";
            for (const char *list : {"summary", "content"}) {
                for (const Json &part : json[list].items()) {
                    if (part["type"] == "refusal")
                        readDelta(item, "response.refusal.delta", part["refusal"].toString());
                    else
                        readDelta(item, type, part["text"].toString());
                }
            }
        }
    }

    void readEnd(const Json &end, const QString &status)
    {
        // The final list of items may be empty, so it only fills in what the stream left out.
        const bool trustsList = std::ranges::none_of(m_items, &Item::isDone);
        const QList<Json> output = end["output"].items();
        for (int index = 0; index < output.size(); ++index) {
            if (trustsList || output.size() >= m_items.size())
                finishItem(m_items[index], output[index]);
        }
        for (Item &item : m_items) {
            if (status == "completed")
                finishItem(item, item.json);
        }

        event::Assistant &response = m_reply.response;
        if (const Json usage = end["usage"]; usage.isObject()) {
            response.usage = Usage{tokenCount(usage["input_tokens"]), tokenCount(usage["output_tokens"])};
            response.cacheReadTokens = tokenCount(usage["input_tokens_details"]["cached_tokens"]);
            response.cacheWriteTokens = tokenCount(usage["input_tokens_details"]["cache_write_tokens"]);
        }
        m_isWhole = m_hasEnded = true;
        if (status == "failed")
            failWith(Failure::fromServer(end["error"]));
        else if (end["incomplete_details"]["reason"] == "content_filter")
            response.finish = Finish::Refusal;
        else if (status == "incomplete" && response.finish == Finish::Stop)
            response.finish = Finish::Length;
    }

    QMap<int, Item> m_items;
};

} // namespace

Wire openAiResponsesWire()
{
    return Wire::of<ResponsesWriter, ResponsesReader>("/responses", bearerHeaders);
}

} // namespace paddock
