#include "ui/approval/InterruptForm.h"

#include "core/engine/Session.h"
#include "core/text/Markdown.h"
#include "core/undo/TryFirst.h"
#include "core/workspace/SandboxHost.h"
#include "ui/approval/CallPreview.h"
#include "ui/approval/InterruptText.h"
#include "ui/approval/Note.h"
#include "ui/code/CodeView.h"
#include "ui/theme/CallSummary.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QShortcut>
#include <QTimer>

namespace paddock {

namespace {

// The second half of a double click must not answer the next interrupt.
constexpr std::chrono::milliseconds armingDelay{400};

// Takes the height that its content needs, up to a share of the window.
class FittingScroller : public QScrollArea {
public:
    explicit FittingScroller(QWidget *content)
    {
        setFrameShape(QFrame::NoFrame);
        setWidgetResizable(true);
        setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        setBackgroundRole(QPalette::Base);
        setWidget(content);
    }

    QSize sizeHint() const override
    {
        return {300, std::min(widget()->heightForWidth(viewport()->width()), window()->height() * 30 / 100)};
    }

    QSize minimumSizeHint() const override { return {100, std::min(sizeHint().height(), 60)}; }

protected:
    void resizeEvent(QResizeEvent *event) override
    {
        QScrollArea::resizeEvent(event);
        updateGeometry();
    }
};

// A button whose text wraps.
class ChoiceButton : public QPushButton {
public:
    explicit ChoiceButton(const QString &choice)
    {
        setAccessibleName(choice);
        setToolTip(plainToolTip(choice));
        setProperty("choice", true);
        setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred);
        QLabel *text = wrappedLabel(revealHidden(choice));
        text->setTextInteractionFlags(Qt::NoTextInteraction);
        text->setAttribute(Qt::WA_TransparentForMouseEvents);
        auto *row = new QHBoxLayout(this);
        row->setContentsMargins(12, 6, 12, 6);
        row->addWidget(text);
    }
};

} // namespace

InterruptForm::InterruptForm(Workbench &workbench, event::Interrupt interrupt, const AnswerDraft &draft,
                             qsizetype edits)
    : m_workbench(workbench),
      m_interrupt(std::move(interrupt)),
      m_edits(edits),
      m_column(new QVBoxLayout(this))
{
    m_column->setContentsMargins({});
    m_column->setSpacing(6);
    const bool question = m_interrupt.kind == InterruptKind::Question;
    if (question)
        addQuestion();
    else if (m_interrupt.kind == InterruptKind::Network)
        restFocusOn(addNote("approvalReason", m_interrupt.reason, Role::Normal));
    else
        addPreview();
    if (m_interrupt.kind == InterruptKind::UnknownOutcome)
        addChangesOnDisk();
    if (question)
        addReplyRow();
    else
        addDecisionRow();
    m_text->setText(draft.text);
    if (draft.edit)
        showEdit(draft.edit);
    connect(m_text, &QLineEdit::textChanged, this, &InterruptForm::drafted);
    for (const CodeView *editor : findChildren<CodeView *>())
        connect(editor, &CodeView::edited, this, &InterruptForm::drafted);
    QTimer::singleShot(armingDelay, this, [this] {
        for (QPushButton *button : std::as_const(m_buttons))
            button->setEnabled(true);
    });
}

AnswerDraft InterruptForm::draft() const
{
    return {m_preview ? m_preview->edit() : std::nullopt,
            m_interrupt.contextKey.isEmpty() ? m_text->text() : QString()};
}

Note *InterruptForm::addNote(const QString &name, const QString &text, Role role, int usualLines)
{
    auto *note = new Note(name, usualLines);
    m_column->addWidget(note);
    note->say(text, role);
    return note;
}

QPushButton *InterruptForm::addButton(QBoxLayout *row, const QString &name, const QString &text, Role role)
{
    QPushButton *button = pushButton(name, text, role);
    adoptButton(row, button);
    return button;
}

// A button is never the default and never gets the focus by a click, so typing cannot press it.
void InterruptForm::adoptButton(QBoxLayout *row, QPushButton *button)
{
    button->setAutoDefault(false);
    button->setFocusPolicy(Qt::TabFocus);
    button->setEnabled(false);
    row->addWidget(button);
    m_buttons.append(button);
}

// Focus that wanders into the form meets text before it meets a button.
void InterruptForm::restFocusOn(QWidget *text)
{
    text->setFocusPolicy(Qt::TabFocus);
    setFocusProxy(text);
}

void InterruptForm::addPreview()
{
    m_preview = new CallPreview(m_interrupt);
    m_column->addWidget(m_preview, 1);
    setFocusProxy(m_preview);
    addNote("approvalFacts", m_preview->otherInputs(), Role::Muted);
    if (m_preview->hasHiddenCharacters())
        addNote("approvalWarning",
                "It holds invisible or direction-changing characters, shown by their codes.", Role::Warning);
}

void InterruptForm::addChangesOnDisk()
{
    constexpr int maxNamed = 6;
    const auto changes = fromJson<QList<FileChange>>(m_interrupt.preview.value("changes"));
    QStringList names;
    for (const FileChange &change : changes.mid(0, maxNamed))
        names.append(change.path + " (" + change.change + ')');
    if (changes.size() > maxNamed)
        names.append(QString("and %1 more").arg(changes.size() - maxNamed));
    addNote("approvalReason",
            m_interrupt.reason +
                (names.isEmpty() ? QString() : "\nChanged since it began: " + names.join(", ")),
            Role::Normal);
}

void InterruptForm::addQuestion()
{
    const bool paddockAsks = !m_interrupt.contextKey.isEmpty() || m_interrupt.key.isEmpty();
    if (!paddockAsks && m_interrupt.shape().kind != CallKind::Question)
        return addPreview();
    const QString question =
        m_interrupt.input.value(paddockAsks ? "question" : m_interrupt.shape().subject).toString();
    Note *const note = addNote("question", question, Role::Normal, 6);
    if (!paddockAsks)
        note->setHtml(markdownToHtml(revealHidden(question)));
    restFocusOn(note);
    addChoices();
}

void InterruptForm::addChoices()
{
    const auto choices = fromJson<QStringList>(m_interrupt.input.value("choices"));
    if (choices.isEmpty())
        return;
    auto *content = new QWidget;
    auto *column = new QVBoxLayout(content);
    column->setContentsMargins({});
    column->setSpacing(4);
    for (const QString &choice : choices) {
        auto *button = new ChoiceButton(choice);
        button->setObjectName(QString("choice%1").arg(column->count()));
        adoptButton(column, button);
        connect(button, &QPushButton::clicked, this,
                [this, choice] { answer({.decision = Decision::Reply, .text = choice}); });
    }
    column->addStretch();
    m_column->addWidget(new FittingScroller(content), 1);
}

void InterruptForm::addReplyRow()
{
    const InterruptText text = interruptText(m_interrupt);
    const bool secret = !m_interrupt.contextKey.isEmpty();
    m_text = named(new QLineEdit, "reply", "Your answer");
    m_text->setMaxLength(1'000'000);
    m_text->setEchoMode(secret ? QLineEdit::Password : QLineEdit::Normal);
    m_text->setPlaceholderText(secret ? "It is not stored, and the model never sees it" : "Your answer");
    setFocusProxy(m_text);
    auto *row = new QHBoxLayout;
    m_column->addLayout(row);
    row->addWidget(m_text, 1);
    const auto send = [this] {
        if (m_text->text().isEmpty())
            m_text->setFocus();
        else
            answer({.decision = Decision::Reply, .text = m_text->text()});
    };
    connect(m_text, &QLineEdit::returnPressed, this, send);
    connect(addButton(row, "sendReply", text.approve, Role::Primary), &QPushButton::clicked, this, send);
    if (m_interrupt.key.isEmpty())
        connect(addButton(row, "approve", "Let it go on"), &QPushButton::clicked, this,
                [this] { approve(false); });
    connect(addButton(row, "deny", text.deny, Role::Danger), &QPushButton::clicked, this,
            [this] { answer({.decision = Decision::Deny}); });
}

QString InterruptForm::alwaysMeans() const
{
    if (m_interrupt.kind == InterruptKind::Network)
        return "Always allow adds to this conversation: " + m_interrupt.hosts().join(", ");
    const auto rules = fromJson<QStringList>(m_interrupt.preview.value("rules"));
    if (rules.isEmpty() || m_interrupt.kind != InterruptKind::Approval)
        return {};
    return "Always allow would permit: " + rules.join(", ");
}

void InterruptForm::addDecisionRow()
{
    InterruptText text = interruptText(m_interrupt);
    if (m_edits > 0) {
        text.approve = QString("Approve all %1").arg(m_edits);
        text.deny = "Deny all";
    }
    m_hint = addNote("approvalHint", alwaysMeans(), Role::Muted, 2);
    auto *hintRow = new QHBoxLayout;
    m_column->removeWidget(m_hint);
    m_column->addLayout(hintRow);
    hintRow->addWidget(m_hint, 1);
    auto *row = new QHBoxLayout;
    m_column->addLayout(row);
    m_once = addButton(row, "approve", text.approve, Role::Primary);
    connect(m_once, &QPushButton::clicked, this, [this] { approve(false); });
    m_once->setMinimumWidth(m_once->fontMetrics().horizontalAdvance("Approve as edited") +
                            26); // the others stay put
    m_once->setToolTip("Alt+A, then Ctrl+Enter");
    // Only while the focus is inside the form, where the user has to put it.
    auto *shortcut = new QShortcut(QKeySequence("Ctrl+Return"), this, m_once, &QPushButton::click);
    shortcut->setContext(Qt::WidgetWithChildrenShortcut);
    shortcut->setAutoRepeat(false);
    m_always = addButton(row, "alwaysAllow", "Always allow");
    connect(m_always, &QPushButton::clicked, this, [this] { approve(true); });
    m_forProject = addButton(hintRow, "alwaysForProject", "Always for this project");
    m_forProject->setToolTip(
        "Also in this project's later conversations. The Sandbox tab lists what it remembers.");
    connect(m_forProject, &QPushButton::clicked, this,
            [this] { answer({.decision = Decision::Approve, .always = true, .forProject = true}); });
    showAlways(true);
    if (m_edits > 0) {
        connect(addButton(row, "oneByOne", "One by one"), &QPushButton::clicked, this,
                &InterruptForm::separated);
    } else if (m_interrupt.isEditable()) {
        m_edit = addButton(row, "editCall", "Edit");
        connect(m_edit, &QPushButton::clicked, this, [this] {
            showEdit(m_preview->edit() ? std::nullopt : std::optional(m_preview->editableText()));
            m_preview->setFocus();
        });
        addTryButton(row);
    }

    m_text = named(new QLineEdit, "denyReason", "Reason for the denial");
    m_text->setPlaceholderText("Why not? (optional)");
    row->addSpacing(8);
    row->addWidget(m_text, 1);
    const auto deny = [this] { answer({.decision = Decision::Deny, .text = m_text->text().trimmed()}); };
    connect(m_text, &QLineEdit::returnPressed, this, deny);
    connect(addButton(row, "deny", text.deny, Role::Danger), &QPushButton::clicked, this, deny);
}

void InterruptForm::showAlways(bool wanted)
{
    wanted = wanted && !alwaysMeans().isEmpty();
    m_always->setVisible(wanted);
    m_forProject->setVisible(wanted && !userFolder(m_workbench.currentThread()).isEmpty());
}

void InterruptForm::showEdit(const std::optional<QString> &edit)
{
    m_preview->setEdit(edit);
    emit drafted();
    m_edit->setText(edit ? "Discard edit" : "Edit");
    m_once->setText(edit ? "Approve as edited" : interruptText(m_interrupt).approve);
    showAlways(!edit);
    m_hint->say(edit ? m_preview->editHint() : alwaysMeans(), Role::Muted);
}

void InterruptForm::addTryButton(QBoxLayout *row)
{
    QPushButton *button = addButton(row, "tryFirst", "Try first");
    button->setToolTip("Run it in a throw-away copy with the network off, and see what it does");
    button->hide();
    m_workbench.inSession(
        [interrupt = m_interrupt](Session &session) {
            return canTryFirst(session.workspace.sandbox.info(), interrupt);
        },
        button, [button](const Result<bool> &possible) { button->setVisible(possible.value_or(false)); });
    connect(button, &QPushButton::clicked, this, [this] {
        if (const auto input = currentInput())
            emit m_workbench.requests().tryFirst(m_interrupt, *input);
    });
}

std::optional<QJsonObject> InterruptForm::currentInput()
{
    const Result<QJsonObject> input = m_preview ? m_preview->input() : m_interrupt.input;
    if (input)
        return *input;
    m_hint->say(input.error().message, Role::Danger);
    return std::nullopt;
}

void InterruptForm::approve(bool always)
{
    if (const auto input = currentInput())
        answer({.decision = Decision::Approve,
                .input = input == m_interrupt.input ? std::nullopt : input,
                .always = always});
}

void InterruptForm::answer(event::Answer answer)
{
    answer.interrupt = m_interrupt.id;
    emit answered(answer);
}

} // namespace paddock
