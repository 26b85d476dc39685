#include "core/providers/RequestWriter.h"

#include <QCryptographicHash>
#include <QRegularExpression>

namespace paddock {

namespace {

constexpr int mistralIdLength = 9;

} // namespace

QByteArray RequestWriter::request(const Preamble &preamble, const QList<Turn> &turns)
{
    // Without tools of its own, an opening may name those that the history has called.
    const bool reopens = m_opening.isEmpty() || preamble.tools.isEmpty() || preamble != m_preamble;
    m_preamble = preamble;
    for (; m_turnCount < turns.size(); ++m_turnCount)
        writeTurn(turns[m_turnCount]);
    if (reopens)
        m_opening = opening();

    // Fresh pages cost more than the copy. The journal still holds the last request, but not the one before.
    m_request.swap(m_requestBefore);
    m_request.resize(0);
    m_request.append(m_opening).append(m_turns).chop(1);
    return m_request.append(closing());
}

void RequestWriter::writeTurn(Turn turn)
{
    if (!turn.response) {
        fitContent(turn, turn.text, turn.images);
        writeUserTurn(turn.text, turn.images);
        return;
    }
    event::Assistant &response = *turn.response;
    const bool isOwn =
        response.model == m_endpoint.model.name && response.baseUrl == m_endpoint.address() &&
        response.provider ==
            nameOf(m_endpoint.provider.protocol); // so its signed or encrypted parts are valid here
    if (!isOwn)
        response.native = QJsonValue();
    m_stepCallIds.clear();
    for (qsizetype index = 0; index < response.toolCalls.size(); ++index) {
        ToolCall &call = response.toolCalls[index];
        event::ToolResult &result = turn.results[index];
        result.call = call.id = wireId(call, isOwn);
        fitContent(turn, result.output, result.images);
        call.name = wireName(call.name.isEmpty() ? "unnamed" : call.name);
        m_calledTools.insert(call.name);
    }
    writeResponse(response, turn.results);
}

void RequestWriter::fitContent(const Turn &turn, QString &text, QList<Image> &images) const
{
    static const QStringList portable{"image/png", "image/jpeg", "image/gif", "image/webp"};
    const bool takesImages =
        m_endpoint.facts.images && !turn.withoutImagesFor.contains(m_endpoint.model.name);
    const qsizetype removed = images.removeIf(
        [&](const Image &image) { return !takesImages || !portable.contains(image.mediaType); });
    if (removed > 0)
        text += QString("\n[%1 image(s) left out: this model is not shown them.]").arg(removed);
    if (QStringView(text).trimmed().isEmpty())
        text = images.isEmpty() ? "(empty)" : "(image)";
}

// A server gets its own ids back. Those of other servers are replaced if they might not suit it.
QString RequestWriter::wireId(const ToolCall &call, bool isOwn)
{
    static const QRegularExpression portable("\\A[A-Za-z0-9_-]{1,40}\\z");
    const bool suits = m_endpoint.provider.dialect == Dialect::Mistral
                           ? isOwn && call.id.size() == mistralIdLength
                           : (isOwn && !needsUniqueCallIds()) || call.id.contains(portable);
    const bool isTaken = (isOwn && !needsUniqueCallIds() ? m_stepCallIds : m_callIds).contains(call.id);
    QString id = call.id;
    if (!suits || isTaken)
        id = QCryptographicHash::hash(call.key.toUtf8(), QCryptographicHash::Sha1)
                 .toHex()
                 .left(mistralIdLength);
    m_callIds.insert(id);
    m_stepCallIds.insert(id);
    return id;
}

QByteArray RequestWriter::openList(Json fields, const QString &key)
{
    return fields.set(key, QList<Json>()).text().chopped(2);
}

QString RequestWriter::dataUrl(const Image &image)
{
    return "data:" + image.mediaType + ";base64," + image.bytes.toBase64();
}

Json RequestWriter::declaration(const OfferedTool &tool, Json fields, const QString &schemaKey,
                                OptionalProperties optional) const
{
    const bool isGemini =
        m_endpoint.provider.dialect == Dialect::Gemini || m_endpoint.model.name.contains("gemini");
    Json schema = portableSchema(tool.schema, isGemini);
    if (const auto strict = tool.strict && !isGemini ? strictSchema(schema, optional) : std::nullopt) {
        schema = *strict;
        fields.set("strict", true);
    }
    return fields.set("name", wireName(tool.name))
        .set("description", tool.description)
        .set(schemaKey, schema);
}

Json RequestWriter::argumentsOf(const ToolCall &call)
{
    return inOrder(call.input, call.order.value_or(QString()));
}

} // namespace paddock
