#pragma once

#include <QHash>
#include <QStackedWidget>
#include <QTimer>

class QTabWidget;
class QToolButton;

namespace paddock {

class CodeView;
class DataView;
class NestedCallTree;
class Workbench;
struct Call;

// The script that is selected, or else the last one up to the selected moment: its code, its calls, its
// console, and `data` as it left it. It does no work while it is hidden.
class ScriptPane : public QStackedWidget {
public:
    explicit ScriptPane(Workbench &workbench);

protected:
    void showEvent(QShowEvent *) override;

private:
    QWidget *makeStepper();
    void scheduleRefresh();
    void refresh();
    void showCode(const Call &script);
    void showConsole(const Call &script);
    void collectConsole(const QString &key, const QByteArray &bytes);
    void selectNeighbour(int direction);

    qsizetype lastCallOfSelection() const;
    // The index among the timeline's calls of the nearest script from `from` on; -1 when there is none.
    qsizetype findScript(qsizetype from, int direction) const;

    Workbench &m_workbench;
    QTabWidget *m_tabs;
    CodeView *m_code;
    NestedCallTree *m_calls;
    CodeView *m_console;
    DataView *m_data;
    QToolButton *m_previous;
    QToolButton *m_next;
    QTimer m_refresh;

    QString m_key; // of the script that is shown
    qint64 m_consoleEvent = 0;
    QHash<QString, QByteArray> m_liveConsoles; // of the scripts that have no result yet
};

} // namespace paddock
