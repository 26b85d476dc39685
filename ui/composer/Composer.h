#pragma once

#include "core/journal/Thread.h"
#include "ui/workbench/Frame.h"

#include <QWidget>

class QFrame;
class QPushButton;

namespace paddock {

class Attachments;
class OrderedRow;
class PromptEdit;
class Workbench;

// Where the user writes to the agent, and stops it.
class Composer : public QWidget {
    Q_OBJECT

public:
    explicit Composer(Workbench &workbench);

    void addControl(QWidget *control, int order);
    void setPathCompleter(PathCompleter completer);
    // Loads an earlier prompt. Sending it then goes back to that point.
    void editPrompt(qint64 event);

signals:
    void sent();

private:
    QWidget *makeEditingNote();
    void connectEdit();
    void addCommands();
    event::Prompt draft() const;
    void setDraft(const event::Prompt &prompt);
    void switchThread();
    void refresh();
    void submit();
    void send(bool stopsFirst);
    void attempt();
    void takeBack(const Thread &thread, const event::Prompt &prompt);
    void quote(const QString &title, const QString &text);
    void keepDraft();
    void stopEditing();
    void recallLastPrompt();
    void takeFile(const QString &path);
    void chooseFiles();

    Workbench &m_workbench;
    PromptEdit *m_edit;
    Attachments *m_attachments;
    OrderedRow *m_controls;
    QFrame *m_card;
    QWidget *m_editingNote;
    QPushButton *m_stop;
    QPushButton *m_send;
    QAction *m_stopCommand = nullptr;
    Thread m_thread; // whose draft this is

    qint64 m_editing = 0;
    event::Prompt m_setAside; // the draft, while an earlier prompt is edited
};

} // namespace paddock
