#pragma once

#include "ui/settings/Form.h"

namespace paddock {

// A section of the user's configuration that holds named entries, such as `agents`.
struct EntryKind {
    QString section;
    QString noun;
    std::function<QString(const QJsonObject &entry)> summary;
    std::function<void(SettingsForm &form, const QJsonObject &config)> addFields;
    // Prepares a stored entry for the form. The key "kind" that it may add is never stored.
    std::function<QJsonObject(QJsonObject entry)> toForm;
};

// Lists the entries, and adds, edits and removes them.
QWidget *entriesEditor(Workbench &workbench, const EntryKind &kind);

} // namespace paddock
