#pragma once

#include "sandbox/protocol/Messages.h"

#include <QMap>
#include <QStringList>

namespace paddock {

wire::Strings toWire(const QStringList &texts);
wire::Strings toWire(const QMap<QString, QString> &variables); // NAME=value
QStringList fromWire(const wire::Strings &texts);

} // namespace paddock
