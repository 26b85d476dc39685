#pragma once

#include "ui/approval/InterruptForm.h"

#include <QFrame>
#include <QSet>

class QLabel;
class QToolButton;

namespace paddock {

// Asks about the current thread's interrupts one at a time, and a reply's edits together. It sits above the
// composer or in a window of its own, blocks nothing, and never takes the focus by itself.
class ApprovalDialog : public QFrame {
public:
    ApprovalDialog(Workbench &workbench, QWidget *composer);

protected:
    void closeEvent(QCloseEvent *event) override;
    void keyPressEvent(QKeyEvent *event) override;

private:
    QLayout *makeHeader();
    QList<event::Interrupt> waiting() const;
    void refresh();
    void present(const event::Interrupt &interrupt);
    void dropForm();
    void step(int offset);
    void submit(const event::Answer &answer);
    void setFolded(bool folded);
    void setFloating(bool floating);

    Workbench &m_workbench;
    QWidget *m_composer;
    IconLabel *m_icon = nullptr;
    QLabel *m_title = nullptr;
    QLabel *m_why = nullptr;
    QWidget *m_pager = nullptr;
    QLabel *m_position = nullptr;
    QToolButton *m_fold = nullptr;
    InterruptForm *m_form = nullptr;
    QString m_shown; // a fork shares its parent's interrupts, so this is the thread's id and the interrupt's
    QString m_wanted;
    QSet<QString> m_separate; // edits that the user wants one by one
    QSet<QString> m_answered; // sent, but not yet in the journal
};

} // namespace paddock
