#pragma once

#include <QStringList>

namespace paddock {

// Commands that would test the project in this folder, the likeliest first. It blocks.
QStringList suggestChecks(const QString &folder);

} // namespace paddock
