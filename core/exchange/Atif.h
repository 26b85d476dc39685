#pragma once

#include "core/exchange/Import.h"
#include "core/text/Secrets.h"

// The Agent Trajectory Interchange Format. What it has no field for goes under `extra`.
namespace paddock {

Result<QByteArray> exportAtif(Journal &journal, const Thread &thread, const Secrets &secrets);
Result<ImportedConversation> readAtif(const QJsonValue &document);

} // namespace paddock
