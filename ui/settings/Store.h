#pragma once

#include "base/Json.h"

#include <functional>

class QObject;

namespace paddock {

class Engine;
class Session;
class Workbench;

// A key is a path through objects, such as "limits.fileBytes".
QJsonValue valueAt(const QJsonObject &values, const QString &key);
// An undefined value removes the key, and any object that this leaves empty.
QJsonObject withValueAt(QJsonObject values, const QString &key, const QJsonValue &value);

// Saves one key of the user's configuration, unless that would break it. Open threads see it at once.
void saveUserSetting(Workbench &workbench, const QString &key, const QJsonValue &value, QObject *context,
                     std::function<void(const Result<> &)> done);

// Gives the current conversation, if it has not begun, the configured values of these top-level keys.
void refreshDraft(Workbench &workbench, const QStringList &keys);

// These run on core's thread.
void reloadOpenSessions(Engine &engine);
// Gives the thread the configured values of these keys, and of all that a change of agent bears on.
Result<> adoptDefaults(Session &session, const QString &agent, QStringList keys = {});

} // namespace paddock
