#pragma once

#include "core/journal/Events.h"
#include "core/journal/Thread.h"

namespace paddock::cli {

// Each is flushed at once. Text is shown with its control characters made harmless.
void printLine(const QString &text);
void printText(const QString &text);     // without a line end
void printQuestion(const QString &text); // to standard error, without a line end
void printWarning(const QString &text);  // to standard error
void printJson(const QJsonObject &line);
void printBytes(const QByteArray &bytes); // exact when piped, harmless on a terminal

// Fails when something that was printed could not be written, as on a full disk.
Result<> checkStandardOutput();
bool isStandardOutputTerminal();

// For what a person approves: also spells out the characters that take no room.
QString withInvisiblesShown(const QString &text);

// The lines of --json.
QJsonObject jsonLine(const Thread &thread);
QJsonObject jsonLine(const Event &event);

} // namespace paddock::cli
