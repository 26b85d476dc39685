#pragma once

#include "ui/code/Latest.h"
#include "ui/code/WhenVisible.h"
#include "ui/inspector/Report.h"

#include <QStackedWidget>

class QLabel;
class QTabWidget;
class QToolButton;

namespace paddock {

class DiffView;
class EmptyState;
class FactsPage;
class IconLabel;
class TextPage;

// Everything about the selected call, step or snapshot.
class Inspector : public QStackedWidget {
    Q_OBJECT

public:
    enum class Place { Dock, Tab };

    Inspector(Workbench &workbench, Place place);

    // Shows a second, larger one among the centre tabs.
    static void openAsTab(Workbench &workbench);

private:
    QWidget *buildBody(Place place);
    void load();
    void loadCall(const Call &call);
    void loadStep(const Event &event);
    void loadSnapshot(qsizetype index);
    void setHeading(const QString &icon, Color color, const QString &text);
    void present(const Result<Report> &report);
    void showNothing();

    Workbench &m_workbench;
    EmptyState *m_empty;
    IconLabel *m_icon;
    QLabel *m_title;
    QToolButton *m_toStep;
    QTabWidget *m_tabs;
    FactsPage *m_facts;
    TextPage *m_input;
    TextPage *m_output;
    DiffView *m_diff;
    Latest m_work;
    WhenVisible m_reload;
};

} // namespace paddock
