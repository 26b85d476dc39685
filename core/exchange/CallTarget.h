#pragma once

#include <QJsonObject>

namespace paddock {

// The line, or its start and an ellipsis.
QString shortLine(const QString &line);
// What a call of any agent works on, in one short line.
QString callTarget(const QJsonObject &input);

} // namespace paddock
