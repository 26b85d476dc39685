#pragma once

#include "core/journal/Journal.h"
#include "core/text/Secrets.h"

namespace paddock {

// Paddock's own format: one JSON document, with one event on each line.
Result<QByteArray> exportJson(Journal &journal, const Thread &thread, const QList<Event> &events,
                              const Secrets &secrets);

// An exported exchange holds its request as a difference from the one before.
Result<Exchange> restoreExchange(const QJsonObject &exported, const QByteArray &previousRequest);

} // namespace paddock
