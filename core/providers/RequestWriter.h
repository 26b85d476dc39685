#pragma once

#include "core/config/Catalog.h"
#include "core/providers/Schemas.h"
#include "core/providers/Turn.h"

#include <QHash>
#include <QSet>

namespace paddock {

struct OfferedTool {
    QString name; // Paddock's
    QString description;
    Json schema;
    bool strict = false;

    bool operator==(const OfferedTool &) const = default;
};

// What precedes the history in a request.
struct Preamble {
    QString systemPrompt;
    QList<OfferedTool> tools;
    QString cacheKey;

    bool operator==(const Preamble &) const = default;
};

// Writes the requests for one growing history. Each turn is encoded once, and a request differs from the
// one before only in its last bytes: that keeps the server's cache warm and the journal small.
class RequestWriter {
public:
    explicit RequestWriter(Endpoint endpoint) : m_endpoint(std::move(endpoint)) {}
    virtual ~RequestWriter() = default;

    // `turns` must start with those of the request before.
    QByteArray request(const Preamble &preamble, const QList<Turn> &turns);

protected:
    // From the first byte to where the first turn goes.
    virtual QByteArray opening() const = 0;
    virtual void writeUserTurn(const QString &text, const QList<Image> &images) = 0;
    // The calls and results have their wire ids; `native` is null unless it is valid for this model.
    virtual void writeResponse(const event::Assistant &response, const QList<event::ToolResult> &results) = 0;
    // Replaces the last byte of the turns.
    virtual QByteArray closing() const { return "}]}"; }
    virtual bool needsUniqueCallIds() const { return false; }

    // The text of the fields and then of a list, up to its first item.
    static QByteArray openList(Json fields, const QString &key);
    static QString dataUrl(const Image &image);
    // The fields, and the tool's name, description, strictness and schema.
    Json declaration(const OfferedTool &tool, Json fields, const QString &schemaKey,
                     OptionalProperties optional) const;
    static Json argumentsOf(const ToolCall &call);
    void append(const QByteArray &bytes) { m_turns += bytes; }
    void appendItem(const Json &item) { item.appendTo(m_turns.isEmpty() ? m_turns : m_turns += ','); }

    const Endpoint m_endpoint;
    Preamble m_preamble;
    QSet<QString> m_calledTools;

private:
    void writeTurn(Turn turn);
    void fitContent(const Turn &turn, QString &text, QList<Image> &images) const;
    QString wireId(const ToolCall &call, bool isOwn);

    QByteArray m_opening;
    QByteArray m_turns;
    QByteArray m_request;
    QByteArray m_requestBefore;
    qsizetype m_turnCount = 0;
    QSet<QString> m_callIds;
    QSet<QString> m_stepCallIds;
};

} // namespace paddock
