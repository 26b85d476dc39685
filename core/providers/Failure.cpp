#include "core/providers/Failure.h"

#include "base/System.h"
#include "core/config/Catalog.h"
#include "core/text/Text.h"

#include <QDateTime>
#include <QRegularExpression>

namespace paddock {

namespace {

using Kind = Failure::Kind;

constexpr qsizetype maxCauseLength = 600;

bool mentions(const QString &text, const char *pattern)
{
    return text.contains(QRegularExpression(pattern, QRegularExpression::CaseInsensitiveOption));
}

QString asSentence(QString text)
{
    text = text.simplified();
    if (text.size() > maxCauseLength)
        text = headOf(text, maxCauseLength) + "…";
    return text.isEmpty() || QString(".!?…").contains(text.back()) ? text : text + '.';
}

Json innermostError(const Json &error)
{
    if (error.isArray())
        return innermostError(error[0]);
    return error["error"].isObject() ? innermostError(error["error"]) : error;
}

QString messageOf(const Json &error)
{
    // OpenRouter passes the real provider's error on under metadata.
    for (const Json &text :
         {error["metadata"]["raw"], error["message"], error["error"], error["detail"], error}) {
        if (!text.toString().isEmpty())
            return text.toString();
    }
    return error.text();
}

bool speaksOfLength(const QString &text)
{
    const bool isOfContext =
        mentions(text, R"(context.(length|window|size|limit)|n_ctx|max_model_len|上下文)");
    const bool isOfInput =
        mentions(text, R"(\b(prompt|inputs?|tokens?|context|sequence)\b)") &&
        !mentions(text, R"(max_(completion_|output_)?tokens|output.tokens|rate.limit|quota)");
    return (isOfContext || isOfInput) &&
           mentions(text, "exceed|overflow|too (long|large|big|many)|(greater|longer|larger|less) than|not "
                          "enough|>=|超");
}

Kind kindOf(const QString &text, int status)
{
    if (status == 402 || mentions(text, "insufficient_quota|insufficient.(balance|credits)|credit balance|"
                                        "billing_(hard_limit|not_active|error)|usage_limit_reached"))
        return Kind::Quota;
    if (status == 401 || status == 403 ||
        mentions(text, "invalid_api_key|authentication_error|API.key.(not.valid|invalid)|valid API key"))
        return Kind::Key;
    // Rate limits also speak of tokens and length.
    if (status == 429)
        return Kind::Transient;
    if (status == 400 && mentions(text, "/v1/responses|Responses API"))
        return Kind::WantsResponses;
    if (status <= 500 && mentions(text, R"(\btools[.\[]\d|function_declarations|(\b|_)schema\b)"))
        return Kind::Tool;
    if (status == 413 ||
        mentions(text, "context_length_exceeded|context_window_exceeded|exceed_context_size|"
                       "(prompt|input) (is )?too long|maximum (context|prompt) length|reduce the length|"
                       "exceeds? the maximum number of tokens|range of input length|"
                       "exceeds? (the )?(available )?context|context (size|length|window) .*exceeded"))
        return Kind::Overflow;
    // Not in a model's name, such as llama3.2-vision.
    if (status <= 500 && mentions(text, R"((?<![\w-])(images?(_url)?|vision)\b|multimodal)"))
        return Kind::Images;
    if (status == 400 &&
        mentions(
            text,
            R"(signature|encrypted.content|could not be verified|thinking\W+blocks?|messages\W.*\breasoning\b)"))
        return Kind::Echo;
    if (status <= 500 && speaksOfLength(text))
        return Kind::Overflow;
    if (status == 404 || mentions(text, "model_not_found|not_found_error"))
        return Kind::NotFound;
    if (status == 0)
        return mentions(text, "invalid_|permission|policy") ? Kind::Other : Kind::Transient;
    return status == 408 || status == 409 || status >= 500 ? Kind::Transient : Kind::Other;
}

std::optional<std::chrono::milliseconds> retryDelay(const HttpResponse &response)
{
    const auto clamped = [](double ms) {
        return std::chrono::milliseconds(qint64(std::clamp(ms, 0.0, 1e12)));
    };
    for (const auto &[name, unit] : {std::pair{"Retry-After-Ms", 1}, {"Retry-After", 1000}}) {
        bool isNumber = false;
        if (const double value = response.header(name).toDouble(&isNumber); isNumber && qIsFinite(value))
            return clamped(value * unit);
    }
    const auto date =
        QDateTime::fromString(response.header("Retry-After").replace("GMT", "+0000"), Qt::RFC2822Date);
    return date.isValid() ? std::optional(clamped(date.toMSecsSinceEpoch() - now())) : std::nullopt;
}

QString keyAdvice(const Endpoint &endpoint, bool keyWasSent)
{
    const QString &variable = endpoint.provider.keyVariable;
    const QString store = QString("store %1 key with `paddock key %2` or in Settings > Models.")
                              .arg(keyWasSent ? "the right" : "a", endpoint.address());
    if (!variable.isEmpty())
        return QString(keyWasSent ? "Check the API key in %1, or %2" : "Set %1 to your API key, or %2")
            .arg(variable, store);
    return QString(keyWasSent
                       ? "Check the API key: %1"
                       : "No API key was sent: name the variable that holds it with --key-variable, or %1")
        .arg(store);
}

QString adviceFor(Kind kind, const Endpoint &endpoint, bool keyWasSent)
{
    switch (kind) {
    case Kind::Key:
        return keyWasSent || endpoint.url().password().isEmpty()
                   ? keyAdvice(endpoint, keyWasSent)
                   : "Check the user and password in the base URL.";
    case Kind::Quota:
        return "Add credit to the account or choose another model, then continue.";
    case Kind::Unreachable:
        return QString("Check that the server is running and that %1 is its address.")
            .arg(endpoint.address());
    case Kind::NotFound:
        return QString("Check the model's name (`paddock models` lists them) and that %1 is the base URL, "
                       "with its /v1.")
            .arg(endpoint.address());
    case Kind::Overflow:
        if (endpoint.provider.dialect == Dialect::Ollama)
            return "Give it more, as with `OLLAMA_CONTEXT_LENGTH=64000 ollama serve`, then continue.";
        if (endpoint.provider.dialect == Dialect::LmStudio)
            return "Load the model with a context length of 32,000 or more, then continue.";
        return "The request does not fit the model's context. Shorten the prompt, offer fewer tools or "
               "choose a model with a larger context.";
    case Kind::WantsResponses:
        return "Choose the provider openai-responses for this server.";
    case Kind::Transient:
    case Kind::Empty:
        return "Continue the run to try again, or choose another model.";
    default:
        return "Check the model's settings or choose another model, then continue.";
    }
}

} // namespace

Failure Failure::fromServer(const Json &error, int status)
{
    const Json inner = innermostError(error);
    const int ownStatus = inner["status_code"].toInteger(inner["code"].toInteger());
    const QString message = messageOf(inner);
    const QString text =
        QStringList{message.left(2000), inner["type"].toString(), inner["code"].toString()}.join(' ');
    const QString lead = status == 0 ? "The model server reported an error: "
                                     : QString("The model server answered HTTP %1: ").arg(status);
    Failure failure{kindOf(text, status == 0 && ownStatus >= 400 ? ownStatus : status),
                    lead + asSentence(message)};
    failure.blamesRequest = status == 400 || status == 422;
    failure.isRateLimit = status == 429 || ownStatus == 429;
    // Gemini gives the wait here, as "45s".
    for (const Json &detail : inner["details"].items()) {
        if (const double seconds = detail["retryDelay"].toString().remove('s').toDouble(); seconds > 0)
            failure.retryAfter.emplace(qint64(std::min(seconds, 1e9) * 1000));
    }
    return failure;
}

Failure Failure::fromResponse(const HttpResponse &response)
{
    const Result<Json> json = Json::parse(response.body);
    Failure failure = fromServer(json ? *json : gistOfPage(response.body), response.status);
    if (const auto delay = retryDelay(response))
        failure.retryAfter = delay;
    const QByteArray shouldRetry = response.header("X-Should-Retry");
    if (shouldRetry == "true" && failure.kind == Kind::Other)
        failure.kind = Kind::Transient;
    else if (shouldRetry == "false" && failure.kind == Kind::Transient)
        failure.kind = Kind::Other;
    return failure;
}

Failure Failure::fromTransport(const Error &error)
{
    switch (error.kind) {
    case Error::Kind::Cancelled:
        return {Kind::Cancelled, error.message};
    case Error::Kind::NotFound:
        return {Kind::Unreachable, error.message};
    case Error::Kind::Busy:
        return {Kind::Transient, error.message};
    default:
        return {Kind::Other, error.message};
    }
}

Failure Failure::beyondLoadedContext(const Endpoint &endpoint, qint64 tokens)
{
    return {Kind::Overflow,
            QString("%1 runs with a context of %2 tokens. This request needs about %3 and room for "
                    "a reply, and the server would drop its start without a word.")
                .arg(endpoint.model.name, QString::number(endpoint.facts.contextTokens.value_or(0)),
                     QString::number(tokens))};
}

Failure Failure::missingKey(const Endpoint &endpoint)
{
    return {Kind::Key, QString("There is no API key for %1.").arg(endpoint.provider.title)};
}

Failure Failure::missingPassword(const Error &error)
{
    return {error.kind == Error::Kind::Cancelled ? Kind::Cancelled : Kind::Password, error.message};
}

Error Failure::explain(const Endpoint &endpoint, bool keyWasSent) const
{
    if (kind == Kind::Cancelled)
        return cancelled().value();
    if (kind == Kind::Password)
        return {cause};
    return {cause + ' ' + adviceFor(kind, endpoint, keyWasSent)};
}

QString gistOfPage(const QByteArray &body)
{
    static const QRegularExpression title("<title[^>]*>([^<]+)", QRegularExpression::CaseInsensitiveOption);
    static const QRegularExpression tag("<[^<>]*>");
    QString text = QString::fromUtf8(body.left(8192));
    const QRegularExpressionMatch match = title.match(text);
    text = asSentence(match.hasMatch() ? match.captured(1) : text.replace(tag, " "));
    return text.isEmpty() ? "(no details)." : text;
}

} // namespace paddock
