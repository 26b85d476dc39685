#pragma once

#include "core/config/Catalog.h"

#include <QWidget>
#include <optional>

class QLabel;
class QToolButton;

namespace paddock {

class Workbench;

// The status bar's account of the thread: its model, how full the context is, tokens and cost.
class UsageStatus : public QWidget {
public:
    UsageStatus(Workbench &workbench, const QList<QAction *> &contextActions);

private:
    void readContextSize();
    void refresh();
    void showContext();

    Workbench &m_workbench;
    std::optional<qint64> m_contextSize;
    Provider m_provider;
    QLabel *m_model;
    QToolButton *m_context;
    QLabel *m_tokens;
    QLabel *m_cost;
};

} // namespace paddock
