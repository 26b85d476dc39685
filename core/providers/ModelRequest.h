#pragma once

#include "core/config/Catalog.h"
#include "core/providers/ReplyReader.h"

namespace paddock {

using TextSink = std::function<void(const QString &text, const QString &reasoning)>;
using CallSink = std::function<void(const QString &tool, const QString &inputSoFar)>;

// One try at getting a response.
struct Attempt {
    Reply reply;
    bool beganStreaming = false;
    QByteArray responseBytes;
};

// Sends a request body and adds up the answer, with its model and cost. The sinks may be empty.
Task<Attempt> requestReply(Endpoint endpoint, QString key, QByteArray body, TextSink onText, Cancel cancel,
                           CallSink onCall = {});

} // namespace paddock
