#include "tests/support/core/MockProtocols.h"

#include <QCryptographicHash>

namespace paddock::test {

namespace {

using Object = QJsonObject;

// Several deltas, none of which splits a surrogate pair.
QStringList pieces(const QString &text)
{
    QStringList result;
    const qsizetype size = std::max<qsizetype>(12, text.size() / 8);
    for (qsizetype start = 0; start < text.size();) {
        qsizetype end = std::min(text.size(), start + size);
        if (end < text.size() && text[end].isLowSurrogate())
            ++end;
        result.append(text.sliced(start, end - start));
        start = end;
    }
    return result;
}

QByteArray eachPiece(const QString &text, const std::function<QByteArray(const QString &)> &delta)
{
    QByteArray bytes;
    for (const QString &piece : pieces(text))
        bytes += delta(piece);
    return bytes;
}

QByteArray chatChunk(const Object &delta, const QJsonValue &finish = {})
{
    const Object choice{{"index", 0}, {"delta", delta}, {"finish_reason", finish}};
    return "data: " + jsonText(Object{{"choices", QJsonArray{choice}}}) + "\n\n";
}

QByteArray typedEvent(const QString &type, Object data)
{
    data["type"] = type;
    return "event: " + type.toUtf8() + "\ndata: " + jsonText(data) + "\n\n";
}

MockStream chatStream(const MockReply &reply, const QString &reasoningKey)
{
    MockStream stream;
    stream.moreText = [](const QString &text) { return chatChunk({{"content", text}}); };
    stream.opening = chatChunk({{"role", "assistant"}});
    stream.opening +=
        eachPiece(reply.reasoning, [&](const QString &text) { return chatChunk({{reasoningKey, text}}); });
    stream.opening += eachPiece(reply.text, stream.moreText);

    int index = 0;
    for (const MockCall &call : reply.calls) {
        const auto delta = [&](Object part) {
            part["index"] = index;
            return chatChunk({{"tool_calls", QJsonArray{part}}});
        };
        stream.closing +=
            delta({{"id", call.id}, {"type", "function"}, {"function", Object{{"name", call.name}}}});
        stream.closing += eachPiece(call.arguments, [&](const QString &text) {
            return delta({{"function", Object{{"arguments", text}}}});
        });
        ++index;
    }
    stream.closing += chatChunk({}, reply.cutOff ? "length" : reply.calls.isEmpty() ? "stop" : "tool_calls");
    const Object usage{{"prompt_tokens", *reply.inputTokens},
                       {"completion_tokens", reply.outputTokens},
                       {"prompt_tokens_details", Object{{"cached_tokens", reply.cachedTokens}}}};
    stream.closing += "data: " + jsonText(Object{{"choices", QJsonArray()}, {"usage", usage}});
    stream.closing += "\n\ndata: [DONE]\n\n";
    return stream;
}

MockStream anthropicStream(const MockReply &reply, int serial)
{
    int index = -1;
    const auto start = [&](const Object &block) {
        return typedEvent("content_block_start", {{"index", ++index}, {"content_block", block}});
    };
    const auto stop = [&] { return typedEvent("content_block_stop", {{"index", index}}); };
    const auto deltas = [&](const QString &type, const QString &key) {
        return [index, type, key](const QString &text) {
            return typedEvent("content_block_delta",
                              {{"index", index}, {"delta", Object{{"type", type}, {key, text}}}});
        };
    };

    MockStream stream;
    const Object usage{{"input_tokens", *reply.inputTokens - reply.cachedTokens},
                       {"cache_read_input_tokens", reply.cachedTokens},
                       {"output_tokens", 1}};
    stream.opening = typedEvent("message_start", {{"message", Object{{"id", QString("msg_%1").arg(serial)},
                                                                     {"type", "message"},
                                                                     {"role", "assistant"},
                                                                     {"model", "mock"},
                                                                     {"content", QJsonArray()},
                                                                     {"usage", usage}}}});
    if (!reply.reasoning.isEmpty()) {
        stream.opening += start({{"type", "thinking"}, {"thinking", ""}, {"signature", ""}});
        stream.opening += eachPiece(reply.reasoning, deltas("thinking_delta", "thinking"));
        stream.opening += deltas("signature_delta", "signature")(mockSignature(reply.reasoning)) + stop();
    }
    stream.opening += start({{"type", "text"}, {"text", ""}});
    stream.moreText = deltas("text_delta", "text");
    stream.opening += eachPiece(reply.text, stream.moreText);

    stream.closing = stop();
    for (const MockCall &call : reply.calls) {
        stream.closing +=
            start({{"type", "tool_use"}, {"id", call.id}, {"name", call.name}, {"input", Object()}});
        stream.closing += eachPiece(call.arguments, deltas("input_json_delta", "partial_json"));
        stream.closing += stop();
    }
    const QString reason = reply.cutOff ? "max_tokens" : reply.calls.isEmpty() ? "end_turn" : "tool_use";
    stream.closing += typedEvent("message_delta", {{"delta", Object{{"stop_reason", reason}}},
                                                   {"usage", Object{{"output_tokens", reply.outputTokens}}}});
    stream.closing += typedEvent("message_stop", {});
    return stream;
}

MockStream responsesStream(const MockReply &reply, int serial)
{
    int index = -1;
    const auto added = [&](const QString &type) {
        const Object message{{"type", type},
                             {"id", QString("msg_%1_%2").arg(serial).arg(index + 1)},
                             {"role", "assistant"},
                             {"content", QJsonArray()}};
        return typedEvent(
            "response.output_item.added",
            {{"output_index", ++index}, {"item", type == "message" ? message : Object{{"type", type}}}});
    };
    const auto done = [&](const QString &prefix, Object item) {
        item["id"] = QString("%1_%2_%3").arg(prefix).arg(serial).arg(index);
        return typedEvent("response.output_item.done", {{"output_index", index}, {"item", item}});
    };
    const auto deltas = [](const QString &type, int item) {
        return [type, item](const QString &text) {
            return typedEvent("response." + type + ".delta", {{"output_index", item}, {"delta", text}});
        };
    };

    MockStream stream;
    stream.opening = typedEvent("response.created", {{"response", Object{{"status", "in_progress"}}}});
    if (!reply.reasoning.isEmpty()) {
        stream.opening += added("reasoning");
        stream.opening += eachPiece(reply.reasoning, deltas("reasoning_summary_text", index));
        const Object summary{{"type", "summary_text"}, {"text", reply.reasoning}};
        stream.opening += done("rs", {{"type", "reasoning"},
                                      {"summary", QJsonArray{summary}},
                                      {"encrypted_content", mockSignature(reply.reasoning)}});
    }
    stream.moreText = deltas("output_text", index + 1);
    if (!reply.text.isEmpty() || reply.held) {
        stream.opening += added("message");
        stream.opening += eachPiece(reply.text, stream.moreText);
        const Object part{{"type", "output_text"}, {"text", reply.text}, {"annotations", QJsonArray()}};
        stream.closing = done("msg", {{"type", "message"},
                                      {"role", "assistant"},
                                      {"status", "completed"},
                                      {"content", QJsonArray{part}}});
    }
    for (const MockCall &call : reply.calls) {
        const bool cut = reply.cutOff && &call == &reply.calls.last();
        stream.closing += added("function_call");
        stream.closing += eachPiece(call.arguments, deltas("function_call_arguments", index));
        stream.closing +=
            done("fc", {{"type", "function_call"},
                        {"status", cut ? "incomplete" : "completed"},
                        {"call_id", call.id},
                        {"name", call.name.section("::", -1)},
                        {"namespace", call.name.contains("::") ? call.name.section("::", 0, 0)
                                                               : QJsonValue(QJsonValue::Undefined)},
                        {"arguments", QString(call.arguments)}});
    }
    Object response{
        {"status", reply.cutOff ? "incomplete" : "completed"},
        {"usage", Object{{"input_tokens", *reply.inputTokens},
                         {"output_tokens", reply.outputTokens},
                         {"total_tokens", *reply.inputTokens + reply.outputTokens},
                         {"input_tokens_details", Object{{"cached_tokens", reply.cachedTokens}}}}}};
    response["id"] = "resp_mock";
    if (reply.cutOff)
        response["incomplete_details"] = Object{{"reason", "max_output_tokens"}};
    stream.closing += typedEvent("response." + response["status"].toString(), {{"response", response}});
    return stream;
}

} // namespace

QString mockSignature(const QString &reasoning)
{
    return QCryptographicHash::hash(reasoning.toUtf8(), QCryptographicHash::Sha1).toHex();
}

MockStream mockStream(const MockRequest &request, MockReply reply, MockMemory &memory, bool lean)
{
    const QString protocol = request.protocol();
    const QJsonObject body = lean || reply.reasoning.isEmpty() ? QJsonObject() : request.json();
    if (isRecentClaude(body) && body["thinking"]["display"] != "summarized")
        reply.reasoning.clear();
    else if (isRecentClaude(body))
        memory.prefixOfThinking[reply.reasoning] = prefixOf(body, body["messages"].toArray().size());
    for (MockCall &call : reply.calls) {
        if (call.id.isEmpty())
            call.id = QString("call_%1").arg(++memory.serial);
    }
    if (!reply.calls.isEmpty() && !reply.reasoning.isEmpty())
        memory.reasoningOfCall[protocol + reply.calls.first().id] = reply.reasoning;
    if (!reply.calls.isEmpty() && reply.cutOff)
        reply.calls.last().arguments.chop(2);

    if (protocol == "anthropic")
        return anthropicStream(reply, ++memory.serial);
    return protocol == "openai"
               ? chatStream(reply, body["model"] == "qwen3" ? "reasoning" : "reasoning_content")
               : responsesStream(reply, ++memory.serial);
}

} // namespace paddock::test
