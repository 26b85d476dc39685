#pragma once

#include <QFrame>
#include <functional>

namespace paddock {

struct RowAction {
    QString verb; // the button's object name is "verb:name", in lower case
    QString icon;
    std::function<void()> run;
};

struct SettingRow {
    QString name;
    QString detail;
    QList<RowAction> actions;
};

// A card of one-line rows. It hides while it has none.
class RowList : public QFrame {
public:
    RowList();
    void setRows(const QList<SettingRow> &rows);
};

} // namespace paddock
