#include "core/providers/ModelRequest.h"

#include "base/System.h"
#include "core/providers/Keys.h"
#include "core/providers/Wire.h"

namespace paddock {

namespace {

constexpr std::chrono::milliseconds recordedPause(24);
constexpr qsizetype recordedLettersPerPause = 8;

void nameSource(event::Assistant &response, const Endpoint &endpoint, qint64 startedAt)
{
    response.provider = nameOf(endpoint.provider.protocol);
    response.baseUrl = endpoint.address();
    response.model = endpoint.model.name;
    response.startedAt = startedAt;
}

void addCost(Reply &reply, const ModelFacts &facts)
{
    event::Assistant &response = reply.response;
    if (response.cost || !response.usage)
        return;
    response.cost = facts.costOf(response.usage->input, response.usage->output + reply.uncountedOutputTokens,
                                 response.cacheReadTokens, response.cacheWriteTokens);
}

// Returns as much of the text as was shown before a cancel.
Task<QString> typeOut(QString text, std::function<void(const QString &)> show, Cancel cancel)
{
    qsizetype shown = 0;
    while (shown < text.size() && co_await sleepFor(recordedPause, cancel)) {
        const qsizetype space = text.indexOf(' ', shown + recordedLettersPerPause);
        const qsizetype end = space < 0 ? text.size() : space;
        show(text.sliced(shown, end - shown));
        shown = end;
    }
    co_return text.first(shown);
}

// Stands in for a server: plays the next reply of the demo that the model's name stands for, at a readable
// pace.
Task<Attempt> playRecordedReply(Endpoint endpoint, Json request, TextSink onText, Cancel cancel)
{
    if (!request.contains("tools"))
        co_return Attempt{.reply = {.failure = Failure{Failure::Kind::Other,
                                                       "The demo's replies are recorded, so it cannot write "
                                                       "a summary. Choose a real model first."}}};
    const qsizetype index = std::ranges::count(request["messages"].items(), Json("assistant"),
                                               [](const Json &message) { return message["role"]; });
    const QJsonValue script =
        loadFile(":/demo/" + endpoint.model.name + ".json").and_then(parseJson).value_or(QJsonValue());
    const QJsonValue entry = script[index].toObject(
        {{"text", "The demo's replies are recorded, and that was the last of them. To go on with a real "
                  "model, choose one with the model button below the prompt, or in Settings > Models."}});

    Attempt attempt{.beganStreaming = true, .responseBytes = jsonText(entry)};
    event::Assistant &response = attempt.reply.response;
    nameSource(response, endpoint, now());
    response.reasoning = co_await typeOut(
        entry["reasoning"].toString(), [onText](const QString &text) { onText({}, text); }, cancel);
    response.text = co_await typeOut(
        entry["text"].toString(), [onText](const QString &text) { onText(text, {}); }, cancel);
    if (cancel.stop_requested()) {
        attempt.reply.failure = Failure::fromTransport(cancelled().value());
        response.finish = Finish::Error;
        response.error = attempt.reply.failure->cause;
        co_return attempt;
    }
    readJson(entry["calls"], response.toolCalls);
    response.finish = response.toolCalls.isEmpty() ? Finish::Stop : Finish::ToolCalls;
    co_return attempt;
}

} // namespace

Task<Attempt> requestReply(Endpoint endpoint, QString key, QByteArray body, TextSink onText, Cancel cancel,
                           CallSink onCall)
{
    if (endpoint.provider.protocol == Protocol::Recorded)
        co_return co_await playRecordedReply(endpoint, Json::parse(body).value_or(Json()), onText, cancel);
    const Wire wire = wireOf(endpoint.provider.protocol);
    const std::unique_ptr<ReplyReader> reader = wire.reader();
    const qint64 startedAt = now();
    Attempt attempt;

    const Result<QUrl> url = co_await withPassword(endpoint.url(wire.path), cancel);
    if (!url) {
        attempt.reply.failure = Failure::missingPassword(url.error());
        co_return attempt;
    }
    HttpRequest request{.url = *url, .headers = wire.headers(key.toUtf8()), .body = body};
    request.headers.append(
        {{"Content-Type", "application/json"}, {"Accept", "text/event-stream, application/json"}});
    request.stallTimeout = std::chrono::milliseconds(qint64(endpoint.provider.stallSeconds * 1000));
    request.isRepeatable = true;
    request.progress = [&] { return reader->progress(); };
    request.onData = [&](const HttpResponse &head, const QByteArray &bytes) {
        attempt.responseBytes += bytes;
        if (!head.isSuccess())
            return true;
        attempt.beganStreaming = true;
        const bool wantsMore = reader->feed(bytes);
        if (const auto [text, reasoning] = reader->takeNewText();
            onText && text.size() + reasoning.size() > 0)
            onText(text, reasoning);
        if (onCall)
            std::apply(onCall, reader->newestCall());
        return wantsMore;
    };

    Result<HttpResponse> response = co_await sendHttp(std::move(request), cancel);
    if (response && !response->isSuccess()) {
        response->body = attempt.responseBytes;
        attempt.reply.failure = Failure::fromResponse(*response);
        co_return attempt;
    }
    attempt.beganStreaming |= response.has_value();
    attempt.reply =
        reader->finish(response ? std::nullopt : std::optional(Failure::fromTransport(response.error())));
    if (const auto [text, reasoning] = reader->takeNewText(); onText && text.size() + reasoning.size() > 0)
        onText(text, reasoning);
    if (event::Assistant &got = attempt.reply.response;
        got.finish == Finish::Stop && got.text.trimmed().isEmpty()) {
        got.finish = Finish::Error;
        got.error = "The model's reply held neither text nor a call.";
        attempt.reply.failure = Failure{Failure::Kind::Empty, got.error};
    }
    nameSource(attempt.reply.response, endpoint, startedAt);
    addCost(attempt.reply, endpoint.facts);
    co_return attempt;
}

} // namespace paddock
