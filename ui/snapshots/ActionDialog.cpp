#include "ui/snapshots/ActionDialog.h"

#include "ui/theme/CallSummary.h"
#include "ui/theme/ElidedLabel.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QPushButton>

namespace paddock {

ActionDialog::ActionDialog(Workbench &workbench, const QString &objectName, const QString &title,
                           const QString &verb)
    : QDialog(workbench.frame().widget()),
      m_workbench(workbench),
      m_explanation(named(wrappedLabel({}, Role::Muted), "dialogExplanation", "Explanation")),
      m_warnings(named(wrappedLabel(), "dialogWarnings", "Warnings")),
      m_body(new QVBoxLayout),
      m_options(new QHBoxLayout),
      m_confirm(pushButton("confirmAction", verb, Role::Primary)),
      m_cancel(pushButton("cancelAction", verb.isEmpty() ? "Close" : "Cancel"))
{
    setObjectName(objectName);
    setWindowTitle(title + " – Paddock");
    setAttribute(Qt::WA_DeleteOnClose);
    auto *heading = new ElidedLabel(Role::Title);
    heading->setText(title);
    auto *buttons = new QHBoxLayout;
    buttons->addLayout(m_options);
    buttons->addStretch();
    buttons->addWidget(m_cancel);
    buttons->addWidget(m_confirm);
    auto *column = new QVBoxLayout(this);
    column->setContentsMargins(18, 16, 18, 14);
    column->setSpacing(10);
    column->addWidget(heading);
    column->addWidget(m_explanation);
    column->addLayout(m_body, 1);
    column->addWidget(m_warnings);
    column->addLayout(buttons);
    m_warnings->hide();
    m_confirm->setVisible(!verb.isEmpty());

    connect(m_cancel, &QPushButton::clicked, this, &QDialog::reject);
    connect(&workbench, &Workbench::threadOpened, this,
            [this, &workbench, thread = workbench.currentThread().id] {
                if (workbench.currentThread().id != thread)
                    done(Rejected);
            });
}

Cancel ActionDialog::stopOnClose()
{
    const std::stop_source stop;
    connect(this, &QDialog::finished, &m_workbench, [&workbench = m_workbench, stop] {
        workbench.core().inEngine([stop](Engine &) { stop.request_stop(); }, &workbench,
                                  [](const Result<> &) {});
    });
    return stop.get_token();
}

void ActionDialog::makeRoomy()
{
    resize(dialogSize(parentWidget(), (parentWidget()->size() * 0.6).expandedTo({860, 520})));
}

void ActionDialog::setExplanation(const QString &text)
{
    m_explanation->setText(revealHidden(text));
}

void ActionDialog::setWarnings(const QStringList &warnings)
{
    constexpr qsizetype longestShown = 1500;
    setRole(m_warnings, Role::Warning);
    m_warnings->setText(revealHidden(warnings.join('\n').left(longestShown)));
    m_warnings->setVisible(!warnings.isEmpty());
}

void ActionDialog::showFailure(const Error &error)
{
    setWarnings({error.message});
    setRole(m_warnings, Role::Danger);
}

void ActionDialog::setWorking(bool working)
{
    m_confirm->setEnabled(!working);
    m_cancel->setEnabled(!working);
    setCursor(working ? Qt::BusyCursor : Qt::ArrowCursor);
}

void ActionDialog::reject()
{
    if (m_cancel->isEnabled())
        QDialog::reject();
}

QWidget *framed(QWidget *content)
{
    auto *frame = new QFrame;
    setRole(frame, Role::Card);
    auto *column = new QVBoxLayout(frame);
    column->setContentsMargins(2, 2, 2, 2);
    column->addWidget(content);
    return frame;
}

} // namespace paddock
