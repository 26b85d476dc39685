#include "ui/approval/InterruptForm.h"

#include "core/agent/Session.h"
#include "core/undo/TryFirst.h"
#include "core/workspace/SandboxHost.h"
#include "ui/approval/CallPreview.h"
#include "ui/approval/InterruptText.h"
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

} // namespace

InterruptForm::InterruptForm(Workbench &workbench, event::Interrupt interrupt,
                             const QList<QWidget *> &extensions)
    : m_workbench(workbench), m_interrupt(std::move(interrupt)), m_column(new QVBoxLayout(this))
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
    for (QWidget *extension : extensions)
        m_column->addWidget(extension);
    if (question)
        addReplyRow();
    else
        addDecisionRow();
    QTimer::singleShot(armingDelay, this, [this] {
        for (QPushButton *button : std::as_const(m_buttons))
            button->setEnabled(true);
    });
}

QLabel *InterruptForm::addNote(const QString &name, const QString &text, Role role)
{
    QLabel *label = wrappedLabel(revealHidden(text), role);
    label->setObjectName(name);
    label->setFocusPolicy(Qt::NoFocus);
    m_column->addWidget(label);
    label->setVisible(!text.isEmpty());
    return label;
}

// A button is never the default and never gets the focus by a click, so typing cannot press it.
QPushButton *InterruptForm::addButton(QBoxLayout *row, const QString &name, const QString &text, Role role)
{
    QPushButton *button = pushButton(name, text, role);
    button->setFocusPolicy(Qt::TabFocus);
    button->setEnabled(false);
    row->addWidget(button);
    m_buttons.append(button);
    return button;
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
    if (!m_interrupt.contextKey.isEmpty() || m_interrupt.key.isEmpty()) {
        addNote("question", m_interrupt.reason, Role::Normal);
        return;
    }
    if (m_interrupt.name != "Ask")
        return addPreview();
    auto *content = new QWidget;
    auto *column = new QVBoxLayout(content);
    column->setContentsMargins({});
    QLabel *question = wrappedLabel(revealHidden(m_interrupt.input.value("question").toString()));
    question->setObjectName("question");
    column->addWidget(question);
    restFocusOn(question);
    int number = 0;
    for (const QString &choice : fromJson<QStringList>(m_interrupt.input.value("choices"))) {
        QPushButton *button =
            addButton(column, QString("choice%1").arg(number++), revealHidden(choice).replace('&', "&&"));
        button->setProperty("choice", true);
        button->setToolTip(plainToolTip(choice));
        button->setMinimumWidth(100);
        connect(button, &QPushButton::clicked, this,
                [this, choice] { answer({.decision = Decision::Reply, .text = choice}); });
    }
    m_column->addWidget(new FittingScroller(content), 1);
}

void InterruptForm::addReplyRow()
{
    const InterruptText text = interruptText(m_interrupt);
    const bool secret = !m_interrupt.contextKey.isEmpty();
    auto *reply = named(new QLineEdit, "reply", "Your answer");
    reply->setMaxLength(1'000'000);
    reply->setEchoMode(secret ? QLineEdit::Password : QLineEdit::Normal);
    reply->setPlaceholderText(secret ? "It is not stored, and the model never sees it" : "Your answer");
    setFocusProxy(reply);
    auto *row = new QHBoxLayout;
    m_column->addLayout(row);
    row->addWidget(reply, 1);
    const auto send = [this, reply] {
        if (reply->text().isEmpty())
            reply->setFocus();
        else
            answer({.decision = Decision::Reply, .text = reply->text()});
    };
    connect(reply, &QLineEdit::returnPressed, this, send);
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
        return "Always allow adds this host to the conversation.";
    const auto rules = fromJson<QStringList>(m_interrupt.preview.value("rules"));
    if (rules.isEmpty() || m_interrupt.kind != InterruptKind::Approval)
        return {};
    return "Always allow adds to this conversation: " + rules.join(", ");
}

void InterruptForm::addDecisionRow()
{
    const InterruptText text = interruptText(m_interrupt);
    m_hint = addNote("approvalHint", alwaysMeans(), Role::Muted);
    auto *row = new QHBoxLayout;
    m_column->addLayout(row);
    QPushButton *once = addButton(row, "approve", text.approve, Role::Primary);
    connect(once, &QPushButton::clicked, this, [this] { approve(false); });
    once->setToolTip("Alt+A, then Ctrl+Enter");
    // Only while the focus is inside the form, where the user has to put it.
    auto *shortcut = new QShortcut(QKeySequence("Ctrl+Return"), this, once, &QPushButton::click);
    shortcut->setContext(Qt::WidgetWithChildrenShortcut);
    shortcut->setAutoRepeat(false);
    QPushButton *always = addButton(row, "alwaysAllow", "Always allow");
    always->setVisible(!alwaysMeans().isEmpty());
    connect(always, &QPushButton::clicked, this, [this] { approve(true); });
    if (m_interrupt.kind == InterruptKind::Approval) {
        addEditButton(row, once, always);
        addTryButton(row);
    }

    auto *reason = named(new QLineEdit, "denyReason", "Reason for the denial");
    reason->setPlaceholderText("Why not? (optional)");
    row->addSpacing(8);
    row->addWidget(reason, 1);
    const auto deny = [this, reason] {
        answer({.decision = Decision::Deny, .text = reason->text().trimmed()});
    };
    connect(reason, &QLineEdit::returnPressed, this, deny);
    connect(addButton(row, "deny", text.deny, Role::Danger), &QPushButton::clicked, this, deny);
}

void InterruptForm::addEditButton(QBoxLayout *row, QPushButton *approveButton, QPushButton *alwaysButton)
{
    QPushButton *edit = addButton(row, "editCall", "Edit");
    connect(edit, &QPushButton::clicked, this, [=, this] {
        const bool editing = !m_preview->isEditing();
        m_preview->setEditing(editing);
        m_preview->setFocus();
        edit->setText(editing ? "Discard edit" : "Edit");
        approveButton->setText(editing ? "Approve as edited" : interruptText(m_interrupt).approve);
        alwaysButton->setVisible(!editing && !alwaysMeans().isEmpty());
        setRole(m_hint, Role::Muted);
        m_hint->setText(editing ? m_preview->editHint() : revealHidden(alwaysMeans()));
        m_hint->setVisible(!m_hint->text().isEmpty());
    });
}

void InterruptForm::addTryButton(QBoxLayout *row)
{
    QPushButton *button = addButton(row, "tryFirst", "Try first");
    button->setToolTip("Run it in a throw-away copy with the network off, and see what it does");
    button->hide();
    m_workbench.inSession(
        [interrupt = m_interrupt](Session &session) {
            return canTryFirst(session.sandbox().info(), interrupt);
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
    m_hint->setText(input.error().message);
    setRole(m_hint, Role::Danger);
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
