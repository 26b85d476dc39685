#pragma once

#include "ui/workbench/Frame.h"

#include <QDialog>

class QListWidget;
class QStackedWidget;

namespace paddock {

// Shows the registered pages, making each when it is first chosen.
class SettingsDialog : public QDialog {
public:
    SettingsDialog(QList<SettingsPage> pages, QWidget *parent);

    void showPage(const QString &id);

private:
    void present(int row);

    QList<SettingsPage> m_pages;
    QListWidget *m_list;
    QStackedWidget *m_stack;
};

} // namespace paddock
