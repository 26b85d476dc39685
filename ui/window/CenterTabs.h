#pragma once

#include "ui/workbench/Frame.h"

#include <QPointer>
#include <QTabWidget>

namespace paddock {

// The conversation, and the files, changes and previews opened beside it.
class CenterTabs : public QTabWidget {
public:
    CenterTabs();

    void add(const TabSpec &spec, QWidget *page);
    QWidget *page(const QString &id) const { return m_pages.value(id); }
    void closePage(QWidget *page); // unless it is one that stays
    void step(int offset);

protected:
    bool eventFilter(QObject *watched, QEvent *event) override;

private:
    QHash<QString, QPointer<QWidget>> m_pages;
};

} // namespace paddock
