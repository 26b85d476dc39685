#pragma once

#include "core/journal/Events.h"
#include "ui/theme/Widgets.h"

class QBoxLayout;
class QLabel;
class QPushButton;

namespace paddock {

class CallPreview;
class Workbench;

// What the user sees of one interrupt, and the ways to answer it.
class InterruptForm : public QWidget {
    Q_OBJECT

public:
    InterruptForm(Workbench &workbench, event::Interrupt interrupt, const QList<QWidget *> &extensions);

signals:
    void answered(const paddock::event::Answer &answer);

private:
    QLabel *addNote(const QString &name, const QString &text, Role role);
    QPushButton *addButton(QBoxLayout *row, const QString &name, const QString &text,
                           Role role = Role::Normal);
    void restFocusOn(QWidget *text);
    void addPreview();
    void addChangesOnDisk();
    void addQuestion();
    void addReplyRow();
    void addDecisionRow();
    void addEditButton(QBoxLayout *row, QPushButton *approveButton, QPushButton *alwaysButton);
    void addTryButton(QBoxLayout *row);
    QString alwaysMeans() const;
    std::optional<QJsonObject> currentInput();
    void approve(bool always);
    void answer(event::Answer answer);

    Workbench &m_workbench;
    event::Interrupt m_interrupt;
    QBoxLayout *m_column;
    CallPreview *m_preview = nullptr;
    QLabel *m_hint = nullptr;
    QList<QPushButton *> m_buttons;
};

} // namespace paddock
