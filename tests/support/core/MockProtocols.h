#pragma once

#include "tests/support/core/MockModel.h"

#include <QSet>

// The mock's own reading of the three protocols. It shares no code with the product's.

namespace paddock::test {

// A reply's stream, in three parts so that it can be held open.
struct MockStream {
    QByteArray opening;
    std::function<QByteArray(const QString &)> moreText;
    QByteArray closing;
};

// What the mock has sent, and so expects to get back.
struct MockMemory {
    int serial = 0;
    QHash<QString, QString> reasoningOfCall;     // by protocol and the id of the response's first call
    QHash<QString, QByteArray> prefixOfThinking; // a recent Claude signs all that came before it too
};

QString mockSignature(const QString &reasoning);
bool isRecentClaude(const QJsonObject &body);
// The system prompt, the tools and the first messages of a request.
QByteArray prefixOf(const QJsonObject &body, qsizetype messages);
MockStream mockStream(const MockRequest &request, MockReply reply, MockMemory &memory, bool lean);

// Why the real API would refuse the request; empty when it would not.
QString faultOf(const MockRequest &request, const MockMemory &memory);
QString unpairedCallIn(const MockRequest &request);

} // namespace paddock::test
