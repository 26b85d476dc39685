#pragma once

#include "tests/support/core/Rig.h"

namespace paddock::test {

// Has the model make one call and then stop. Gives the result, or "(paused)".
QString callOnce(Rig &rig, const QString &tool, const QJsonObject &input = {});
QString runScript(Rig &rig, const QString &code);

// The live processes below this one whose command line holds the text.
QList<qint64> descendantsNamed(const QByteArray &text);

} // namespace paddock::test
