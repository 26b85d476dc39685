#include "ui/composer/Composer.h"

#include "base/System.h"
#include "core/text/Markdown.h"
#include "core/text/Text.h"
#include "ui/composer/Attachments.h"
#include "ui/composer/Commands.h"
#include "ui/composer/ModePicker.h"
#include "ui/composer/PromptEdit.h"
#include "ui/review/CommentList.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/theme/OrderedRow.h"
#include "ui/workbench/Desk.h"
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
    return "Describe a task. @ names a file, / a command; Shift+Enter starts a new line";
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
    connect(m_send, &QPushButton::clicked, this, &Composer::submit);
    QToolButton *attach = iconButton("attach", "attach", "Attach images or text files");
    connect(attach, &QToolButton::clicked, this, &Composer::chooseFiles);

    auto *inside = new QVBoxLayout(m_card);
    inside->setContentsMargins(5, 4, 5, 5);
    inside->setSpacing(1);
    inside->addWidget(m_editingNote);
    inside->addWidget(new CommentList(workbench));
    inside->addWidget(m_attachments);
    inside->addWidget(m_edit);
    inside->addLayout(m_controls);
    m_controls->setSpacing(4);
    m_controls->addInOrder(attach, 0);
    m_controls->addInOrder(makeModePicker(workbench), 60);
    m_controls->addInOrder(new QWidget, 1000, 1);
    QToolButton *several =
        iconButton("attemptButton", "fork", "Try this in several copies at once, and pick the best");
    connect(several, &QToolButton::clicked, this, &Composer::attempt);
    m_controls->addInOrder(several, 1001);
    m_controls->addInOrder(m_stop, 1002);
    m_controls->addInOrder(m_send, 1003);
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->addWidget(m_card);

    m_edit->setCommandCompleter(
        [&workbench](const QString &typed, const std::function<void(QStringList)> &found) {
            findSlashCommands(workbench, [=](const QList<SlashCommand> &commands) {
                QStringList lines;
                for (const SlashCommand &command : commands) {
                    const QString line =
                        revealHidden('/' + command.name + "    " +
                                     headOf(command.description.simplified().section(". ", 0, 0), 60));
                    if (command.name.contains(typed, Qt::CaseInsensitive))
                        lines.insert(command.name == typed ? 0 : lines.size(), line);
                }
                found(lines);
            });
        });
    setDraft({workbench.desk().current().draft, workbench.desk().current().images});
    connectEdit();
    addCommands();
    connect(&workbench, &Workbench::threadOpened, this, &Composer::switchThread);
    connect(&workbench, &Workbench::threadChanged, this, &Composer::refresh);
    connect(&workbench.desk(), &Desk::reviewChanged, this, &Composer::refresh);
    connect(&workbench, &Workbench::eventAdded, this,
            [this] { m_thread.head = m_workbench.currentThread().head; });
    connect(&workbench, &Workbench::promptReturned, this, &Composer::takeBack);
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
    connect(m_edit, &PromptEdit::submitted, this, &Composer::submit);
    connect(m_edit, &PromptEdit::textChanged, this, &Composer::keepDraft);
    connect(m_attachments, &Attachments::changed, this, &Composer::keepDraft);
    connect(m_edit, &PromptEdit::escaped, this, [this] {
        if (m_editing)
            stopEditing();
        else if (m_workbench.isRunning())
            m_workbench.stop();
    });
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
    connect(&m_workbench.requests(), &Requests::promptTaken, this, [this](const event::Prompt &prompt) {
        if (!m_editing && prompt.text == draft().text)
            setDraft({});
    });
    connect(&m_workbench.requests(), &Requests::quote, this, &Composer::quote);
    connect(&m_workbench.requests(), &Requests::attach, m_attachments, &Attachments::addImage);
}

void Composer::quote(const QString &title, const QString &text)
{
    constexpr qsizetype maxLength = 100'000;
    const QString kept =
        text.size() <= maxLength ? text : "[The start is left out.]\n" + tailOf(text, maxLength);
    m_edit->moveCursor(QTextCursor::End);
    m_edit->insertPlainText((m_edit->document()->isEmpty() ? "" : "\n") +
                            (title.isEmpty() ? QString() : title + ":\n") + fenced(kept) + '\n');
    m_edit->ensureCursorVisible();
    setFocus();
}

void Composer::takeBack(const Thread &thread, const event::Prompt &prompt)
{
    const auto after = [&](const QString &typed) {
        return typed + (typed.isEmpty() || prompt.text.isEmpty() ? "" : "\n\n") + prompt.text;
    };
    if (thread.id == m_thread.id || m_workbench.desk().fileOf(thread) == m_workbench.desk().fileOf(m_thread))
        return setDraft({after(draft().text), draft().images + prompt.images});
    m_workbench.desk().change(thread, [&](DeskNotes &notes) {
        notes.draft = after(notes.draft);
        notes.images += prompt.images;
    });
}

void Composer::attempt()
{
    emit m_workbench.requests().attempt({}, draft());
}

void Composer::keepDraft()
{
    if (!m_editing)
        m_workbench.desk().change(m_thread, [this](DeskNotes &notes) {
            notes.draft = m_edit->toPlainText();
            notes.images = m_attachments->images();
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
    frame.addCommand({"sendNow", "Stop, and send now", Menu::Run, "Alt+Return", "send"},
                     [this] { send(true); });
    frame.addCommand({"attemptPrompt", "Make several attempts…", Menu::Run, "Ctrl+Alt+Shift+N", "fork"},
                     [this] { attempt(); });
    frame.addCommand({"attachImages", "Attach files…", Menu::Run, "Ctrl+Alt+A", "attach"},
                     [this] { chooseFiles(); });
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
    const Thread before = std::exchange(m_thread, m_workbench.currentThread());
    if (before.id != m_thread.id) {
        const DeskNotes notes = m_workbench.desk().current();
        setDraft({notes.draft, notes.images});
    }
    refresh(); // enables it, so that it can take the focus
    if (before.id != m_thread.id && m_thread.head == 0)
        setFocus();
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
    const qsizetype comments = m_editing ? 0 : m_workbench.desk().current().comments.size();
    m_send->setText((running && !m_editing ? "Queue" : "Send") +
                    (comments > 0 ? ' ' + countOf(comments, "comment") : QString()));
    m_send->setToolTip(running ? "Alt+Enter stops the agent and sends it now" : "");
    m_send->setEnabled(
        (!m_edit->document()->isEmpty() || !m_attachments->images().isEmpty() || comments > 0) &&
        !m_attachments->isPreparing());
}

void Composer::submit()
{
    const QString text = draft().text;
    if (m_editing || !isPaddocksCommand(text))
        return send(false);
    findSlashCommands(m_workbench, [this, text](const QList<SlashCommand> &commands) {
        if (text != draft().text)
            return;
        const QString id = std::ranges::find(commands, text.trimmed().mid(1), &SlashCommand::name)->action;
        if (id.isEmpty())
            return send(false);
        m_edit->clear();
        if (auto *const action = window()->findChild<QAction *>(id); action->isEnabled())
            action->trigger();
        else
            m_workbench.frame().showMessage(text.trimmed() + " has nothing to work on now.");
    });
}

void Composer::send(bool stopsFirst)
{
    event::Prompt prompt = draft();
    const QList<Comment> comments = m_editing ? QList<Comment>() : m_workbench.desk().current().comments;
    if (!comments.isEmpty())
        prompt.text = (prompt.text.trimmed() + "\n\n" + promptOfComments(comments)).trimmed();
    stopsFirst = stopsFirst && m_workbench.isRunning();
    if ((isBlank(prompt) || !m_send->isEnabled()) && !(stopsFirst && !m_workbench.queuedPrompts().isEmpty()))
        return;
    if (m_workbench.currentThread().settings.model.name.isEmpty()) {
        emit m_workbench.requests().chooseModel();
    } else if (m_editing) {
        // The text stays until the rewind has happened, which opens the thread anew.
        emit m_workbench.requests().replacePrompt(m_editing, prompt);
    } else {
        setDraft({});
        m_workbench.desk().changeCurrent([](DeskNotes &notes) { notes.comments.clear(); });
        m_workbench.select({}); // the panes come back to the present
        stopsFirst ? m_workbench.stopAndSend(prompt) : m_workbench.sendPrompt(prompt);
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
    if (!relative.startsWith("../"))
        return m_edit->insertPlainText('@' + pathInPrompt(relative));
    // The agent cannot read it, so it gets the text.
    constexpr qint64 maxBytes = 100'000;
    const QFileInfo file(path);
    if (!file.isFile())
        return m_edit->insertPlainText(pathInPrompt(path));
    const Result<QByteArray> bytes =
        file.size() <= maxBytes
            ? loadFile(path)
            : fail(path +
                   " is larger than 100 kB. Put it in the workspace, where the agent can read it in parts.");
    const DecodedText content = decodeText(bytes.value_or(QByteArray()));
    if (!bytes)
        m_workbench.showError(bytes.error());
    else if (!content.isValid || content.text.contains(QChar(0)))
        m_workbench.showError({path + " is neither an image nor text in UTF-8."});
    else
        quote(file.fileName(), content.text);
}

void Composer::chooseFiles()
{
    auto *dialog = new QFileDialog(window(), "Attach images or text files", m_workbench.folder());
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setFileMode(QFileDialog::ExistingFiles);
    connect(dialog, &QFileDialog::filesSelected, this, [this](const QStringList &paths) {
        for (const QString &path : paths)
            takeFile(path);
    });
    dialog->open();
}

} // namespace paddock
