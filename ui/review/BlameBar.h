#pragma once

#include "core/journal/Timeline.h"
#include "core/undo/Blame.h"

#include <QFrame>

class QLabel;
class QToolButton;

namespace paddock {

class CodeView;
class Workbench;

// While it is shown, the view's gutter names the call behind each line, and this says more of the cursor's.
class BlameBar : public QFrame {
public:
    BlameBar(Workbench &workbench, CodeView *view);

    // For the file as it is under that root, or without one, now.
    void load(const QString &path, const QString &root);
    void turnOff();

private:
    void present(const Result<QList<BlamedLine>> &lines);
    void describeLine();
    QString currentKey() const;
    Event eventBefore(const Call &call, bool (Event::*isWanted)() const) const;

    Workbench &m_workbench;
    CodeView *m_view;
    QLabel *m_call;
    QLabel *m_prompt;
    QLabel *m_reasoning;
    QToolButton *m_show;
    QToolButton *m_undo;
    QList<BlamedLine> m_lines;
    int m_loads = 0;
};

} // namespace paddock
