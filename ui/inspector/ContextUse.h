#pragma once

#include <QJsonObject>

namespace paddock {

// What fills one request, in characters. An image counts as the text that costs about as many tokens.
struct ContextUse {
    qint64 prompt = 0;
    qint64 tools = 0;
    qint64 history = 0;
    qint64 results = 0;

    qint64 total() const { return prompt + tools + history + results; }
};

// The request may be in any of the three protocols.
ContextUse measureContext(const QJsonObject &request);

} // namespace paddock
