#include "core/providers/Wire.h"

#include <QMap>

namespace paddock {

namespace {

class ResponsesWriter : public RequestWriter {
public:
    using RequestWriter::RequestWriter;

private:
    static QJsonArray inputParts(const QString &text, const QList<Image> &images)
    {
        QJsonArray parts{QJsonObject{{"type", "input_text"}, {"text", text}}};
        for (const Image &image : images)
            parts.append(
                QJsonObject{{"type", "input_image"}, {"image_url", dataUrl(image)}, {"detail", "auto"}});
        return parts;
    }

    QByteArray opening() const override
    {
        const ModelChoice &model = m_endpoint.model;
        QJsonObject fields{{"model", model.name}, {"stream", true}, {"store", false}};
        // The GPT-4 family does not reason, and refuses the request for it.
        if (!model.name.startsWith("gpt-4"))
            fields["include"] = QJsonArray{"reasoning.encrypted_content"};
        if (!m_preamble.systemPrompt.isEmpty())
            fields["instructions"] = m_preamble.systemPrompt;
        if (model.maxOutputTokens)
            fields["max_output_tokens"] = *model.maxOutputTokens;
        if (!model.effort.isEmpty())
            fields["reasoning"] = QJsonObject{{"effort", model.effort}, {"summary", "auto"}};
        if (m_endpoint.provider.dialect == Dialect::OpenAi && !m_preamble.cacheKey.isEmpty())
            fields["prompt_cache_key"] = m_preamble.cacheKey;
        const QByteArray tools = toolsMember([](const OfferedTool &tool) {
            return declaration(tool, {{"type", "function"}, {"strict", false}}, "parameters",
                               OptionalProperties::RequiredButNullable);
        });
        return openObject(fields) + tools + "\"input\":[";
    }

    void writeUserTurn(const QString &text, const QList<Image> &images) override
    {
        appendItem({{"type", "message"}, {"role", "user"}, {"content", inputParts(text, images)}});
    }

    void writeResponse(const event::Assistant &response, const QList<event::ToolResult> &results) override
    {
        QList<ToolCall> calls = response.toolCalls;
        const auto appendNextCall = [&](QJsonObject item) {
            const ToolCall call = calls.takeFirst();
            item["type"] = "function_call";
            item["call_id"] = call.id;
            item["name"] = wireName(call.name);
            item["arguments"] = QString(argumentsOf(call));
            appendItem(item);
        };
        if (!response.native.isArray() && !response.text.isEmpty()) {
            const QJsonObject part{
                {"type", "output_text"}, {"text", response.text}, {"annotations", QJsonArray()}};
            appendItem({{"type", "message"}, {"role", "assistant"}, {"content", QJsonArray{part}}});
        }
        for (const QJsonValue item : response.native.toArray()) {
            if (item["type"] != "function_call")
                appendItem(item.toObject());
            else if (!calls.isEmpty())
                appendNextCall(item.toObject());
        }
        while (!calls.isEmpty())
            appendNextCall({});

        for (const event::ToolResult &result : results) {
            const QJsonValue output = result.images.isEmpty() ? QJsonValue(result.output)
                                                              : inputParts(result.output, result.images);
            appendItem({{"type", "function_call_output"}, {"call_id", result.call}, {"output", output}});
        }
    }
};

class ResponsesReader : public ReplyReader {
    struct Item {
        QJsonObject json;
        QString streamed; // its text, reasoning or arguments so far
        qsizetype call = -1;
        bool isDone = false;
    };

    void readEvent(const QJsonObject &event) override
    {
        const QString type = event["type"].toString();
        const int index = event["output_index"].toInt(m_items.isEmpty() ? 0 : m_items.lastKey());
        if (type.endsWith(".delta")) {
            readDelta(m_items[index], type, event["delta"].toString());
        } else if (type == "response.output_item.added") {
            m_items[event["output_index"].toInt(m_items.size())].json = event["item"].toObject();
        } else if (type == "response.function_call_arguments.done") {
            m_items[index].streamed = argumentsText(event["arguments"]);
        } else if (type == "response.output_item.done") {
            const bool isNext = !event.contains("output_index") && m_items.value(index).isDone;
            finishItem(m_items[isNext ? m_items.size() : index], event["item"].toObject());
        } else if (type == "response.completed" || type == "response.incomplete" ||
                   type == "response.failed") {
            readEnd(event["response"], event["response"]["status"].toString(type.section('.', 1)));
        }
    }

    bool readDocument(const QJsonObject &document) override
    {
        if (document["output"].isArray())
            readEnd(document, document["status"].toString());
        return document["output"].isArray();
    }

    // The items in their order, when some are reasoning or have a phase. A call keeps only its item id.
    QJsonValue native() const override
    {
        QJsonArray items;
        QJsonArray reasoning; // goes back only with the item that follows it
        bool isNeeded = false;
        for (const Item &item : m_items) {
            if (item.json["type"] == "reasoning") {
                // Nothing is stored on the server, so a bare id would not be found.
                if (item.json["encrypted_content"].isString() || !item.json["content"].toArray().isEmpty())
                    reasoning.append(item.json);
                continue;
            }
            const bool isCall = item.call >= 0 && !m_calls[item.call].cutOff;
            if (!isCall && (item.json["type"] != "message" || item.json["content"].toArray().isEmpty()))
                continue;
            QJsonObject kept = isCall ? QJsonObject{{"type", "function_call"}} : item.json;
            // An item's id ties it to the reasoning before it.
            kept.insert("id", reasoning.isEmpty() ? QJsonValue(QJsonValue::Undefined) : item.json["id"]);
            isNeeded |= !reasoning.isEmpty() || item.json["phase"].isString();
            for (const QJsonValue before : std::exchange(reasoning, {}))
                items.append(before);
            items.append(kept);
        }
        return isNeeded ? QJsonValue(items) : QJsonValue();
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

    void finishItem(Item &item, const QJsonObject &json)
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
                for (const QJsonValue part : json[list].toArray()) {
                    if (part["type"] == "refusal")
                        readDelta(item, "response.refusal.delta", part["refusal"].toString());
                    else
                        readDelta(item, type, part["text"].toString());
                }
            }
        }
    }

    void readEnd(const QJsonValue &end, const QString &status)
    {
        // The final list of items may be empty, so it only fills in what the stream left out.
        const bool trustsList = std::ranges::none_of(m_items, &Item::isDone);
        const QJsonArray output = end["output"].toArray();
        for (int index = 0; index < output.size(); ++index) {
            if (trustsList || output.size() >= m_items.size())
                finishItem(m_items[index], output[index].toObject());
        }
        for (Item &item : m_items) {
            if (status == "completed")
                finishItem(item, item.json);
        }

        event::Assistant &response = m_reply.response;
        if (const QJsonValue usage = end["usage"]; usage.isObject()) {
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
