#include "ui/approval/ApprovalDialog.h"

#include "core/engine/Session.h"
#include "ui/approval/InterruptText.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/workbench/Desk.h"
#include "ui/workbench/Workbench.h"

#include <QAccessible>
#include <QAction>
#include <QBoxLayout>
#include <QCloseEvent>
#include <QToolButton>

namespace paddock {

namespace {

// A change that has effect outside the sandbox, cannot be undone or is not shown whole gets a look of its
// own.
bool isPlainEdit(const event::Interrupt &interrupt)
{
    const QJsonObject &preview = interrupt.preview;
    return interrupt.isEditable() &&
           QList{CallKind::Write, CallKind::Edit, CallKind::Patch}.contains(interrupt.shape().kind) &&
           !preview["diff"].toString().isEmpty() && !preview.contains("guarded") &&
           !preview.contains("incomplete") && !preview.contains("noSnapshot");
}

// Its id is theirs, with spaces between.
event::Interrupt together(const QList<event::Interrupt> &edits)
{
    event::Interrupt all = edits.first();
    QString diff = all.preview["diff"].toString();
    for (const event::Interrupt &edit : edits.mid(1)) {
        all.id += ' ' + edit.id;
        diff += edit.preview["diff"].toString();
    }
    all.preview = {{"diff", diff}};
    return all;
}

} // namespace

ApprovalDialog::ApprovalDialog(Workbench &workbench, QWidget *composer)
    : m_workbench(workbench), m_composer(composer)
{
    named(this, "approvalDialog", "The agent waits for you");
    setWindowTitle(accessibleName());
    setAttribute(Qt::WA_ShowWithoutActivating);
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins(10, 5, 10, 9);
    column->setSpacing(4);
    column->addLayout(makeHeader());

    // Never disabled, or its key would type a letter.
    workbench.frame().addCommand(
        {"reviewInterrupt", "Go to the approval or question", Menu::Run, "Alt+A", "shield"}, [this] {
            if (!m_form)
                return m_workbench.frame().showMessage("Nothing waits for you here.");
            setFolded(false);
            activateWindow();
            m_form->setFocus(Qt::ShortcutFocusReason);
        });
    connect(&workbench, &Workbench::threadOpened, this, [this] {
        m_answered.clear();
        refresh();
    });
    connect(&workbench, &Workbench::eventAdded, this, [this](const Event &event) {
        refresh();
        if (event.is<event::Answer>())
            m_workbench.desk().changeCurrent(
                [&](DeskNotes &notes) { notes.answers.remove(event.as<event::Answer>().interrupt); });
    });
    connect(&workbench.requests(), &Requests::showInterrupt, this, [this](const QString &id) {
        m_wanted = id;
        refresh();
        setFolded(false);
    });
    refresh();
}

QLayout *ApprovalDialog::makeHeader()
{
    m_icon = new IconLabel({});
    m_title = new ElidedLabel(Role::Heading, Qt::ElideMiddle);
    m_title->setObjectName("approvalTitle");
    m_why = new ElidedLabel(Role::Muted);
    m_why->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_position = plainLabel({}, Role::Muted);
    m_position->setObjectName("approvalPosition");
    const auto makeButton = [this](const QString &name, const QString &icon, const QString &tip, auto run) {
        QToolButton *button = iconButton(name, icon, tip);
        button->setFocusPolicy(Qt::TabFocus);
        connect(button, &QToolButton::clicked, this, run);
        return button;
    };
    m_fold = makeButton("foldApproval", "chevron-down", "Fold or unfold",
                        [this] { setFolded(m_form->isVisible()); });

    m_pager = new QWidget;
    auto *pages = new QHBoxLayout(m_pager);
    pages->setContentsMargins({});
    pages->setSpacing(0);
    pages->addWidget(makeButton("previousInterrupt", "chevron-left", "Previous", [this] { step(-1); }));
    pages->addWidget(m_position);
    pages->addWidget(makeButton("nextInterrupt", "chevron-right", "Next", [this] { step(1); }));

    auto *row = new QHBoxLayout;
    row->setSpacing(6);
    row->addWidget(m_icon);
    row->addWidget(m_title);
    row->addWidget(m_why, 1);
    row->addWidget(m_pager);
    row->addWidget(makeButton("floatApproval", "external", "Move to a larger window, or back",
                              [this] { setFloating(!isWindow()); }));
    row->addWidget(m_fold);
    return row;
}

QList<event::Interrupt> ApprovalDialog::waiting() const
{
    if (m_workbench.currentThread().settings.workspace.isEmpty())
        return {}; // nothing in an imported thread can run
    QList<event::Interrupt> pending = m_workbench.timeline().pendingInterrupts();
    pending.removeIf([this](const event::Interrupt &interrupt) { return m_answered.contains(interrupt.id); });
    const auto goesTogether = [this](const event::Interrupt &one) {
        return isPlainEdit(one) && !m_separate.contains(one.id);
    };
    QList<event::Interrupt> edits;
    std::ranges::copy_if(pending, std::back_inserter(edits), goesTogether);
    if (edits.size() > 1) {
        const auto place = std::ranges::find_if(pending, goesTogether) - pending.begin();
        pending.removeIf(goesTogether);
        pending.insert(place, together(edits));
    }
    return pending;
}

void ApprovalDialog::refresh()
{
    const QList<event::Interrupt> pending = waiting();
    if (pending.isEmpty()) {
        dropForm();
        setFloating(false);
        return hide();
    }
    auto current = std::ranges::find_if(pending, [this](const event::Interrupt &one) {
        return !m_wanted.isEmpty() && one.id.contains(m_wanted);
    });
    if (current == pending.end())
        current = pending.begin();
    m_wanted = current->id;
    if (m_shown != m_workbench.currentThread().id + m_wanted)
        present(*current);
    m_position->setText(QString("%1 of %2").arg(current - pending.begin() + 1).arg(pending.size()));
    m_pager->setVisible(pending.size() > 1);
    show();
}

void ApprovalDialog::dropForm()
{
    if (!m_form)
        return;
    // Else Qt would pass the focus on to a button of the next form.
    if (m_form->isAncestorOf(window()->focusWidget()))
        m_composer->setFocus();
    m_shown.clear();
    m_form->hide();
    std::exchange(m_form, nullptr)->deleteLater();
}

void ApprovalDialog::present(const event::Interrupt &interrupt)
{
    dropForm();
    const InterruptText text = interruptText(interrupt);
    m_shown = m_workbench.currentThread().id + interrupt.id;
    m_icon->setIcon(text.icon, Color::Warning);
    const QStringList ids = interrupt.id.split(' ');
    const qsizetype edits = ids.size() > 1 ? ids.size() : 0;
    m_title->setText(edits > 0 ? QString("Make these %1 edits?").arg(edits) : text.title);
    m_why->setText(interrupt.kind == InterruptKind::Approval ? revealHidden(interrupt.reason).simplified()
                                                             : QString());
    setAccessibleDescription(text.line);

    m_form = new InterruptForm(
        m_workbench, interrupt,
        fromJson<AnswerDraft>(m_workbench.desk().current().answers.value(interrupt.id)), edits);
    connect(m_form, &InterruptForm::drafted, this,
            [this, form = m_form, id = interrupt.id, thread = m_workbench.currentThread()] {
                m_workbench.desk().change(
                    thread, [&](DeskNotes &notes) { notes.answers[id] = toJson(form->draft()); });
            });
    connect(m_form, &InterruptForm::separated, this, [this, ids] {
        m_separate.unite({ids.begin(), ids.end()});
        m_wanted = ids.first();
        refresh();
    });
    connect(m_form, &InterruptForm::answered, this, &ApprovalDialog::submit);
    static_cast<QBoxLayout *>(layout())->addWidget(m_form, 1);
    setFolded(false);
    QAccessibleEvent alert(this, QAccessible::Alert);
    QAccessible::updateAccessibility(&alert);
}

void ApprovalDialog::step(int offset)
{
    const QList<event::Interrupt> pending = waiting();
    const auto index = std::ranges::find(pending, m_wanted, &event::Interrupt::id) - pending.begin();
    m_wanted = pending[(index + offset + pending.size()) % pending.size()].id;
    refresh();
}

void ApprovalDialog::submit(const event::Answer &answer)
{
    QList<event::Answer> answers;
    for (const QString &id : answer.interrupt.split(' ')) {
        m_answered.insert(id);
        answers.emplace_back(answer).interrupt = id;
    }
    m_workbench.frame().hideBanner("error");
    m_workbench.inSession([answers](Session &session) { return session.resume(answers); }, this,
                          [this, answers](const Result<event::End> &end) {
                              if (end)
                                  return;
                              m_workbench.showError(end.error());
                              for (const event::Answer &refused : answers)
                                  m_answered.remove(refused.interrupt);
                              refresh();
                          });
    refresh();
}

void ApprovalDialog::setFolded(bool folded)
{
    if (!m_form)
        return;
    m_form->setVisible(!folded);
    m_fold->setIcon(Theme::icon(folded ? "chevron-up" : "chevron-down"));
    layout()->setContentsMargins(10, 5, 10, folded ? 5 : 9);
}

void ApprovalDialog::setFloating(bool floating)
{
    if (!parentWidget() || floating == isWindow())
        return;
    setWindowFlags(floating ? Qt::Dialog : Qt::Widget);
    m_fold->setVisible(!floating);
    setFolded(false);
    if (floating) {
        const QRect main = m_composer->window()->geometry();
        setGeometry(
            main.marginsRemoved({main.width() / 5, main.height() / 8, main.width() / 5, main.height() / 8}));
    }
    parentWidget()->layout()->invalidate();
    setVisible(m_form != nullptr);
}

void ApprovalDialog::closeEvent(QCloseEvent *event)
{
    event->ignore(); // closing answers nothing, so it goes back to its place
    QMetaObject::invokeMethod(this, [this] { setFloating(false); }, Qt::QueuedConnection);
}

void ApprovalDialog::keyPressEvent(QKeyEvent *event)
{
    if (event->key() != Qt::Key_Escape)
        return QFrame::keyPressEvent(event);
    setFloating(false);
    m_composer->setFocus();
}

} // namespace paddock
