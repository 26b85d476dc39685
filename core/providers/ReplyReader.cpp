#include "core/providers/ReplyReader.h"

#include <QRegularExpression>

namespace paddock {

namespace {

constexpr qsizetype sniffedBytes = 4096;

// Going through QString replaces bytes that are not UTF-8.
Json lenientDocument(const QByteArray &bytes)
{
    return Json::parse(bytes.isValidUtf8() ? bytes : QString::fromUtf8(bytes).toUtf8()).value_or(Json());
}

bool carriesError(const Json &object)
{
    return !object["error"].members().isEmpty() || !object["error"].toString().isEmpty() ||
           object["type"] == "error" || object["object"] == "error";
}

bool opensLikeEvents(const QByteArray &bytes)
{
    const QByteArray word = bytes.trimmed().split(':').first();
    return std::ranges::any_of(QByteArrayList{"data", "event", "id", "retry"},
                               [&](const QByteArray &field) { return field.startsWith(word); });
}

} // namespace

bool ReplyReader::feed(const QByteArray &bytes)
{
    if (m_form == Form::Unknown) {
        const auto first =
            std::ranges::find_if(bytes, [](char c) { return uchar(c) > ' ' && uchar(c) < 0x80; });
        if (first != bytes.end())
            m_form = *first == '{' || *first == '[' ? Form::Document : Form::Events;
    }
    if (m_form == Form::Document) {
        m_buffer += bytes;
        return true;
    }
    m_buffer += bytes.left(std::max<qsizetype>(0, sniffedBytes - m_buffer.size()));
    readEvents(m_parser.feed(bytes));
    return !m_hasEnded;
}

std::pair<QString, QString> ReplyReader::takeNewText()
{
    const event::Assistant &response = m_reply.response;
    return {response.text.mid(std::exchange(m_textTaken, response.text.size())),
            response.reasoning.mid(std::exchange(m_reasoningTaken, response.reasoning.size()))};
}

// A server may end one delta in the middle of a surrogate pair, which is no valid JSON text.
QByteArray ReplyReader::withPairsJoined(QByteArray data)
{
    static const QRegularExpression low(R"re("(?=\\u[dD][c-fC-F]))re");
    static const QRegularExpression high(R"re(\\\\(*SKIP)(*FAIL)|\\u[dD][89abAB]\w\w(?="))re");
    if (!data.contains("\\ud") && !data.contains("\\uD"))
        return data;
    QString text = QString::fromUtf8(data).replace(low, '"' + m_highSurrogate);
    m_highSurrogate = high.match(text).captured();
    return text.remove(high).toUtf8();
}

void ReplyReader::readEvents(const QList<SseEvent> &events)
{
    for (const SseEvent &event : events) {
        if (m_hasEnded)
            return;
        ++m_events;
        const QByteArray data = event.data.trimmed();
        Json object = lenientDocument(withPairsJoined(data));
        if (data == "[DONE]") {
            m_isWhole = m_hasEnded = true;
        } else if (event.name == "error" || carriesError(object)) {
            failWith(Failure::fromServer(object.isObject() ? object : Json(QString(data))));
            readEvent(object); // it may have the usage
        } else if (object.isObject()) {
            if (!event.name.isEmpty() && !object.contains("type"))
                object.set("type", QString(event.name));
            readEvent(object);
        } else if (data.startsWith('{') && !m_isWhole) {
            // Skipping it could drop the middle of a call's arguments.
            failWith({Failure::Kind::Transient, "The model's response was cut off or damaged."});
        }
        if (m_calls.size() > maxCalls)
            failWith(
                {Failure::Kind::Other, QString("The model asked for over %1 calls at once.").arg(maxCalls)});
    }
}

void ReplyReader::readBuffer()
{
    const Json document = lenientDocument(m_buffer);
    const bool isJson = document.isArray() || document.isObject();
    const Json object = document.isArray() ? document[0] : document;
    if (carriesError(object)) {
        failWith(Failure::fromServer(object));
    } else if (isJson && readDocument(object) && m_calls.size() <= maxCalls) {
        m_isWhole = true;
    } else if (isJson || (m_form == Form::Events && !opensLikeEvents(m_buffer))) {
        failWith({Failure::Kind::NotFound,
                  "The server's answer is not a model's response: " + gistOfPage(m_buffer)});
    }
}

void ReplyReader::settleCalls()
{
    event::Assistant &response = m_reply.response;
    for (PartialCall &partial : m_calls) {
        QByteArray arguments = std::exchange(partial.arguments, {}).toUtf8();
        const Result<Json> input = Json::parse(arguments);
        const bool isBlank = QByteArrayView(arguments).trimmed().isEmpty();
        const bool isObject = input && input->isObject();
        if (response.finish == Finish::Refusal ||
            (response.finish != Finish::Stop && !isObject && (&partial == &m_calls.last() || !isBlank)))
            partial.cutOff = true;
        if (partial.cutOff)
            continue;
        ToolCall call{.id = partial.id, .name = partial.name};
        if (isObject) {
            arguments.clear();
            call.input = input->toQt().toObject();
            if (const Json outline = input->outline(); outline != Json(outline.toQt()))
                call.order = outline.text();
        } else if (!isBlank && arguments.trimmed() != "null") {
            call.malformed = QString::fromUtf8(arguments);
        }
        response.toolCalls.append(call);
    }
    if (response.finish == Finish::Stop && !response.toolCalls.isEmpty())
        response.finish = Finish::ToolCalls;
}

Reply ReplyReader::finish(const std::optional<Failure> &broken)
{
    if (m_form != Form::Document)
        readEvents(m_parser.finish());
    if (m_events == 0 && !broken)
        readBuffer();
    if (broken && (!m_isWhole || broken->kind == Failure::Kind::Cancelled))
        m_reply.failure = broken;
    if (!m_isWhole)
        failWith({Failure::Kind::Transient, "The model's response ended before it was complete."});

    if (m_reply.failure) {
        m_reply.response.finish = Finish::Error;
        m_reply.response.error = m_reply.failure->cause;
    } else {
        settleCalls();
        if (const Json kept = native(); !kept.isAbsent())
            m_reply.response.native = kept.toQt();
    }
    return m_reply;
}

void ReplyReader::failWith(const Failure &failure)
{
    if (!m_reply.failure)
        m_reply.failure = failure;
    m_isWhole = m_hasEnded = true;
}

QString ReplyReader::argumentsText(const Json &arguments)
{
    return arguments.isObject() || arguments.isArray() ? QString(arguments.text()) : arguments.toString();
}

qint64 ReplyReader::tokenCount(const Json &value)
{
    // Bounded, so that no sum of counts can overflow.
    return std::clamp<qint64>(value.toInteger(), 0, qint64(1) << 40);
}

} // namespace paddock
