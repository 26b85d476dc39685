#include "core/tools/mcp/McpTransport.h"

namespace paddock {

void McpTransport::deliver(const QByteArray &text) const
{
    const QJsonValue parsed = parseJson(text).value_or(QJsonValue());
    for (const QJsonValue message : parsed.isArray() ? parsed.toArray() : QJsonArray{parsed}) {
        if (message.isObject() && onMessage)
            onMessage(message.toObject());
    }
}

void McpTransport::reportLoss(const Error &error) const
{
    if (onLost)
        onLost(error);
}

} // namespace paddock
