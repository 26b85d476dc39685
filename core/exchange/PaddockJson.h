#pragma once

#include "core/exchange/Export.h"
#include "core/journal/Journal.h"
#include "core/text/Secrets.h"

namespace paddock {

// Paddock's own format: one JSON document, with one event on each line.
Result<> exportJson(Journal &journal, const Thread &thread, const Secrets &secrets, const ByteSink &write);

// An exported exchange holds its request as a difference from the one before.
Result<Exchange> restoreExchange(const QJsonObject &exported, const QByteArray &previousRequest);

} // namespace paddock
