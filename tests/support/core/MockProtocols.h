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
    QHash<QString, QString> reasoningOfCall; // by protocol and the id of the response's first call
};

QString mockSignature(const QString &reasoning);
MockStream mockStream(const QString &protocol, MockReply reply, MockMemory &memory);

// Why the real API would refuse the request; empty when it would not.
QString faultOf(const MockRequest &request, const MockMemory &memory);

} // namespace paddock::test
