#pragma once

#include "core/providers/Catalog.h"
#include "core/providers/ReplyReader.h"

namespace paddock {

using TextSink = std::function<void(const QString &text, const QString &reasoning)>;

// One try at getting a response.
struct Attempt {
    Reply reply;
    bool beganStreaming = false;
    QByteArray responseBytes;
};

// Sends a request body and adds up the answer, with its model and cost. `onText` may be empty.
Task<Attempt> requestReply(Endpoint endpoint, QString key, QByteArray body, TextSink onText, Cancel cancel);

// Plays the nth reply of the demo that the model's name stands for, at a readable pace.
Task<Attempt> playRecordedReply(Endpoint endpoint, int index, TextSink onText, Cancel cancel);

} // namespace paddock
