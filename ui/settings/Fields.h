#pragma once

#include "ui/settings/Form.h"

// The groups of fields that the defaults, an agent and a conversation have in common.

namespace paddock {

// `unset` is the text of the choice that sets nothing.
QList<ValueChoice> modeChoices(const QString &unset);
QList<ValueChoice> networkChoices(const QString &unset);
QList<ValueChoice> driverChoices(const QString &unset, const QJsonObject &config);
QList<ValueChoice> agentChoices(const QJsonObject &config);

void addToolFields(SettingsForm &form, const QJsonObject &config,
                   std::function<bool(const QString &)> usable = {});
void addRuleFields(SettingsForm &form);
void addRunLimitFields(SettingsForm &form);

// Shows, of the fields under these keys, only those of the kind that the editor has chosen.
void showByKind(SettingsForm &form, ValueEditor *kind, const QMap<QString, QStringList> &keysOfKind);

} // namespace paddock
