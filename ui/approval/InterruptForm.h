#pragma once

#include "core/journal/Events.h"
#include "ui/theme/Widgets.h"

class QBoxLayout;
class QLineEdit;
class QPushButton;

namespace paddock {

class CallPreview;
class Note;
class Workbench;

// What the user has written into a form so far.
struct AnswerDraft {
    std::optional<QString> edit; // of the call
    QString text;                // a reply, or the reason for a denial; never a secret

    PADDOCK_FIELDS(edit, text)
};

// What the user sees of one interrupt, and the ways to answer it.
class InterruptForm : public QWidget {
    Q_OBJECT

public:
    // With `edits`, it stands for that many, and shows the diffs of all.
    InterruptForm(Workbench &workbench, event::Interrupt interrupt, const AnswerDraft &draft,
                  qsizetype edits = 0);

    AnswerDraft draft() const;

signals:
    void answered(const paddock::event::Answer &answer);
    void drafted();
    void separated(); // the user wants those edits one by one

private:
    Note *addNote(const QString &name, const QString &text, Role role, int usualLines = 3);
    QPushButton *addButton(QBoxLayout *row, const QString &name, const QString &text,
                           Role role = Role::Normal);
    void adoptButton(QBoxLayout *row, QPushButton *button);
    void restFocusOn(QWidget *text);
    void addPreview();
    void addChangesOnDisk();
    void addQuestion();
    void addChoices();
    void addReplyRow();
    void addDecisionRow();
    void addTryButton(QBoxLayout *row);
    void showAlways(bool wanted);
    void showEdit(const std::optional<QString> &edit);
    QString alwaysMeans() const;
    std::optional<QJsonObject> currentInput();
    void approve(bool always);
    void answer(event::Answer answer);

    Workbench &m_workbench;
    event::Interrupt m_interrupt;
    qsizetype m_edits;
    QBoxLayout *m_column;
    CallPreview *m_preview = nullptr;
    Note *m_hint = nullptr;
    QLineEdit *m_text = nullptr;
    QPushButton *m_once = nullptr;
    QPushButton *m_always = nullptr;
    QPushButton *m_forProject = nullptr;
    QPushButton *m_edit = nullptr;
    QList<QPushButton *> m_buttons;
};

} // namespace paddock
