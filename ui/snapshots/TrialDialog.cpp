#include "core/engine/Session.h"
#include "core/undo/TryFirst.h"
#include "ui/changes/ChangesView.h"
#include "ui/code/CodeView.h"
#include "ui/snapshots/ActionDialog.h"
#include "ui/snapshots/Dialogs.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QPushButton>
#include <QSplitter>

namespace paddock {

namespace {

QString trialVerdict(const Trial &trial)
{
    const QString ending =
        trial.exitCode ? QString("It exited with %1.").arg(*trial.exitCode) : "It did not run to its end.";
    const QString files =
        trial.changes.isEmpty() ? "It changed no file." : "Files: " + summarizeChanges(trial.changes) + '.';
    return ending + ' ' + files +
           " That was a throw-away copy with the network off; the approval is still pending.";
}

// Closing the dialog stops the trial, and an answer to the approval closes the dialog.
Cancel tieToApproval(ActionDialog *dialog, Workbench &workbench, const QString &interrupt)
{
    QObject::connect(&workbench, &Workbench::eventAdded, dialog, [dialog, interrupt](const Event &event) {
        if (event.is<event::Answer>() && event.as<event::Answer>().interrupt == interrupt)
            dialog->reject();
    });
    return dialog->stopOnClose();
}

} // namespace

void showTrial(Workbench &workbench, const event::Interrupt &interrupt, const QJsonObject &input)
{
    for (QDialog *earlier : workbench.frame().widget()->findChildren<QDialog *>("trialDialog"))
        earlier->reject();
    auto *dialog = new ActionDialog(workbench, "trialDialog", "Try first", "Run it for real");
    QPushButton *deny = pushButton("denyTried", "Deny", Role::Danger);
    dialog->options()->addWidget(deny);
    dialog->findChild<QPushButton *>("cancelAction")->setText("Close");
    for (QPushButton *button : {dialog->confirmButton(), deny}) {
        const event::Answer answer{interrupt.id, button == deny ? Decision::Deny : Decision::Approve,
                                   button == deny || input == interrupt.input ? std::nullopt
                                                                              : std::optional(input)};
        button->setAutoDefault(false);
        QObject::connect(button, &QPushButton::clicked, dialog, [&workbench, dialog, answer] {
            dialog->reject();
            workbench.resume({answer});
        });
    }
    dialog->setExplanation(
        "Running the command in a throw-away copy, with the network off and no credentials…");
    auto *output = named(new CodeView, "trialOutput", "Output of the trial");
    output->setLineNumbersShown(false);
    output->setWrapped(true);
    output->setRevealsHiddenCharacters(true);
    output->setText("$ " + input[interrupt.shape().subject].toString());
    auto *changes = new ChangesView(workbench);
    changes->setEmptyText("Running…", "What the command changes will appear here.");
    auto *splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(framed(output));
    splitter->addWidget(framed(changes));
    splitter->setHandleWidth(8);
    splitter->setStyleSheet("QSplitter::handle:vertical { background: transparent }");
    splitter->setSizes({130, 270});
    dialog->body()->addWidget(splitter);
    dialog->makeRoomy();

    workbench.inSession(
        [id = interrupt.id, input, cancel = tieToApproval(dialog, workbench, interrupt.id)](
            Session &session) { return tryFirst(session, id, input, cancel); },
        dialog,
        [=](const Result<Trial> &trial) {
            if (!trial) {
                dialog->setExplanation("The approval is still pending.");
                return changes->setEmptyText("The trial could not run", trial.error().message);
            }
            dialog->setExplanation(trialVerdict(*trial));
            output->setText("$ " + trial->command + '\n' + trial->output);
            changes->setEmptyText("No file changes",
                                  trial->changes.isEmpty()
                                      ? "The command left the workspace as it was."
                                      : "The command changed only a repository's .git folder.");
            changes->setRoots({trial->beforeRoot, trial->afterRoot});
        });
    dialog->show(); // not modal, so that the files can be browsed beside it
}

} // namespace paddock
