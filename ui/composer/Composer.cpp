#include "ui/composer/Composer.h"

#include "ui/composer/Attachments.h"
#include "ui/composer/ChangedFiles.h"
#include "ui/composer/ModePicker.h"
#include "ui/composer/PromptEdit.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/theme/OrderedRow.h"
#include "ui/workbench/AgentWatch.h"
#include "ui/workbench/Workbench.h"

#include <QAction>
#include <QFileDialog>
#include <QPushButton>
#include <QStyle>
#include <QToolButton>

namespace paddock {

namespace {

bool isBlank(const event::Prompt &prompt)
{
    return prompt.text.trimmed().isEmpty() && prompt.images.isEmpty();
}

QString promptHint(const Workbench &workbench)
{
    if (!workbench.hasThread())
        return "Open a folder to begin";
    if (workbench.currentThread().settings.workspace.isEmpty())
        return "This conversation was imported, and can only be read";
    if (workbench.isRunning())
        return "Add a message; the agent reads it at its next step";
    if (workbench.currentThread().status == ThreadStatus::Paused)
        return "Answer above, or write something else for the agent to do instead";
    return "Describe a task. @ names a file, Shift+Enter starts a new line";
}

} // namespace

Composer::Composer(Workbench &workbench)
    : m_workbench(workbench),
      m_edit(new PromptEdit),
      m_attachments(new Attachments),
      m_controls(new OrderedRow),
      m_card(new QFrame),
      m_editingNote(makeEditingNote()),
      m_stop(pushButton("stop", "Stop")),
      m_send(pushButton("send", "Send", Role::Primary))
{
    setObjectName("composer");
    setFocusProxy(m_edit);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    m_card->setObjectName("composerCard");
    setRole(m_card, Role::Card);
    m_stop->setIconSize({13, 13});
    m_stop->setIcon(Theme::icon("stop", Color::Danger));
    for (QPushButton *button : {m_stop, m_send})
        button->setFocusPolicy(Qt::TabFocus);
    connect(m_stop, &QPushButton::clicked, &workbench, &Workbench::stop);
    connect(m_send, &QPushButton::clicked, this, &Composer::send);
    QToolButton *attach = iconButton("attach", "attach", "Attach images");
    connect(attach, &QToolButton::clicked, this, &Composer::chooseImages);

    auto *inside = new QVBoxLayout(m_card);
    inside->setContentsMargins(5, 4, 5, 5);
    inside->setSpacing(1);
    inside->addWidget(m_editingNote);
    inside->addWidget(m_attachments);
    inside->addWidget(m_edit);
    inside->addLayout(m_controls);
    m_controls->setSpacing(4);
    m_controls->addInOrder(attach, 0);
    m_controls->addInOrder(makeModePicker(workbench), 60);
    m_controls->addInOrder(new QWidget, 1000, 1);
    m_controls->addInOrder(m_stop, 1001);
    m_controls->addInOrder(m_send, 1002);
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(2);
    column->addWidget(new ChangedFiles(workbench));
    column->addWidget(m_card);

    m_edit->setCommands([&watch = AgentWatch::of(workbench)] {
        QStringList lines;
        for (const AgentOffer::Command &command : watch.offer().commands)
            lines.append(
                QString("/%1    %2")
                    .arg(command.name, command.description.simplified().section(". ", 0, 0).left(60)));
        return lines;
    });
    connectEdit();
    addCommands();
    connect(&workbench, &Workbench::threadOpened, this, &Composer::switchThread);
    connect(&workbench, &Workbench::threadChanged, this, &Composer::refresh);
    connect(&workbench, &Workbench::eventAdded, this, [this] { m_threadIsListed = true; });
    connect(&workbench, &Workbench::promptReturned, this, [this](const event::Prompt &prompt) {
        const event::Prompt typed = draft();
        const QString gap = typed.text.isEmpty() || prompt.text.isEmpty() ? "" : "\n\n";
        setDraft({typed.text + gap + prompt.text, typed.images + prompt.images});
    });
    refresh();
}

QWidget *Composer::makeEditingNote()
{
    auto *note = new QWidget;
    auto *text = new ElidedLabel(Role::Primary);
    text->setText("Editing an earlier prompt. Sending goes back to that point.");
    QToolButton *cancel = iconButton("stopEditing", "close", "Keep the prompt as it was");
    connect(cancel, &QToolButton::clicked, this, &Composer::stopEditing);
    auto *row = new QHBoxLayout(note);
    row->setContentsMargins(4, 0, 0, 0);
    row->addWidget(text, 1);
    row->addWidget(cancel);
    return note;
}

void Composer::connectEdit()
{
    connect(m_edit, &PromptEdit::textChanged, this, &Composer::refresh);
    connect(m_edit, &PromptEdit::submitted, this, &Composer::send);
    connect(m_edit, &PromptEdit::escaped, this, &Composer::stopEditing);
    connect(m_edit, &PromptEdit::recallRequested, this, &Composer::recallLastPrompt);
    connect(m_edit, &PromptEdit::imageGiven, m_attachments, &Attachments::addImage);
    connect(m_edit, &PromptEdit::fileGiven, this, &Composer::takeFile);
    connect(m_edit, &PromptEdit::focusChanged, m_card, [this](bool focused) {
        m_card->setProperty("focused", focused);
        m_card->style()->polish(m_card);
        m_card->update();
    });
    connect(m_attachments, &Attachments::changed, this, &Composer::refresh);
    connect(m_attachments, &Attachments::refused, &m_workbench, &Workbench::showError);
    connect(&m_workbench.requests(), &Requests::compose, this, [this](const QString &text) {
        m_edit->insertPlainText(text);
        setFocus();
    });
}

void Composer::addCommands()
{
    Frame &frame = m_workbench.frame();
    frame.addCommand({"writePrompt", "Write a prompt", Menu::Go, "Ctrl+L", "chat"}, [this] {
        m_workbench.frame().showTab("conversation");
        activateWindow();
        setFocus();
    });
    m_stopCommand =
        frame.addCommand({"stopRun", "Stop", Menu::Run, "Ctrl+.", "stop"}, [this] { m_workbench.stop(); });
    frame.addCommand({"attachImages", "Attach images…", Menu::Run, "Ctrl+Alt+A", "attach"},
                     [this] { chooseImages(); });
}

void Composer::addControl(QWidget *control, int order)
{
    m_controls->addInOrder(control, order);
}

void Composer::setPathCompleter(PathCompleter completer)
{
    m_edit->setPathCompleter(std::move(completer));
}

event::Prompt Composer::draft() const
{
    return {m_edit->toPlainText(), m_attachments->images()};
}

void Composer::setDraft(const event::Prompt &prompt)
{
    m_edit->replaceText(prompt.text);
    m_attachments->setImages(prompt.images);
}

void Composer::switchThread()
{
    stopEditing();
    const QString &id = m_workbench.currentThread().id;
    const bool listed = !m_workbench.events().isEmpty();
    if (id != m_thread) {
        // Threads without events do not last, so they share one draft.
        m_drafts.insert(m_threadIsListed ? m_thread : QString(), draft());
        setDraft(m_drafts.take(listed ? id : QString()));
        refresh(); // enables it, so that it can take the focus
        if (!listed)
            setFocus();
    }
    m_thread = id;
    m_threadIsListed = listed;
    refresh();
}

void Composer::refresh()
{
    const Thread &thread = m_workbench.currentThread();
    const bool running = m_workbench.isRunning();
    const bool stoppable = running || thread.status == ThreadStatus::Paused;
    m_card->setEnabled(!thread.settings.workspace.isEmpty());
    m_edit->setPlaceholderText(promptHint(m_workbench));
    m_edit->viewport()->update(); // Qt 6.4 does not repaint a placeholder that was already showing
    m_editingNote->setVisible(m_editing != 0);
    m_stop->setVisible(stoppable);
    m_stopCommand->setEnabled(stoppable);
    m_send->setText(running && !m_editing ? "Queue" : "Send");
    m_send->setEnabled((!m_edit->document()->isEmpty() || !m_attachments->images().isEmpty()) &&
                       !m_attachments->isPreparing());
}

void Composer::send()
{
    const event::Prompt prompt = draft();
    if (isBlank(prompt) || !m_send->isEnabled())
        return;
    if (m_workbench.currentThread().settings.model.name.isEmpty()) {
        emit m_workbench.requests().chooseModel();
    } else if (m_editing) {
        // The text stays until the rewind has happened, which opens the thread anew.
        emit m_workbench.requests().replacePrompt(m_editing, prompt);
    } else {
        setDraft({});
        m_workbench.select({}); // the panes come back to the present
        m_workbench.sendPrompt(prompt);
        m_workbench.frame().showTab("conversation");
        emit sent();
    }
}

void Composer::editPrompt(qint64 event)
{
    m_workbench.fetchEvent(event, this, [this](const Event &whole) {
        if (!std::exchange(m_editing, whole.id))
            m_setAside = draft();
        setDraft(whole.as<event::Prompt>());
        setFocus();
    });
}

void Composer::stopEditing()
{
    if (std::exchange(m_editing, 0))
        setDraft(std::exchange(m_setAside, {}));
}

void Composer::recallLastPrompt()
{
    const QList<Event> &events = m_workbench.events();
    const auto last = std::find_if(events.rbegin(), events.rend(), std::mem_fn(&Event::is<event::Prompt>));
    if (last == events.rend())
        return;
    m_workbench.fetchEvent(last->id, this, [this](const Event &whole) {
        if (isBlank(draft()))
            setDraft(whole.as<event::Prompt>());
    });
}

void Composer::takeFile(const QString &path)
{
    if (Attachments::isImageFile(path))
        return m_attachments->addFile(path);
    const QString relative = QDir(m_workbench.currentThread().settings.workspace).relativeFilePath(path);
    m_edit->insertPlainText(relative.startsWith("../") ? pathInPrompt(path) : '@' + pathInPrompt(relative));
}

void Composer::chooseImages()
{
    auto *dialog = new QFileDialog(window(), "Attach images", m_workbench.folder(),
                                   "Images (*.png *.jpg *.jpeg *.gif *.webp *.bmp)");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFiles);
    connect(dialog, &QFileDialog::filesSelected, this, [this](const QStringList &paths) {
        for (const QString &path : paths)
            m_attachments->addFile(path);
    });
    dialog->open();
}

} // namespace paddock
