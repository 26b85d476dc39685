#include "ui/checks/CheckDialogs.h"

#include "core/checks/Suggestions.h"
#include "core/engine/Session.h"
#include "core/undo/Bisect.h"
#include "ui/changes/ChangesView.h"
#include "ui/code/CodeView.h"
#include "ui/snapshots/ActionDialog.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QSplitter>

namespace paddock {

namespace {

Result<> saveCheck(Session &session, const QJsonObject &options, bool forProject)
{
    return session.state.changeSettings(options).and_then(
        [&] { return forProject ? session.state.remember(options) : success(); });
}

void presentCulprit(Workbench &workbench, ActionDialog *dialog, const Culprit &culprit)
{
    const QString key = culprit.snapshot.key;
    const bool isCall = culprit.snapshot.cause == SnapshotCause::Call && workbench.timeline().call(key);
    dialog->setExplanation(
        QString("It passes before “%1”, and fails after. That took %2, in throw-away copies.")
            .arg(describeSnapshot(workbench.timeline(), culprit.snapshot),
                 countOf(culprit.checksRun, "run")));
    dialog->findChild<CodeView *>("bisectOutput")->setText(culprit.output);
    dialog->findChild<ChangesView *>()->setRoots({culprit.beforeRoot, culprit.snapshot.root});
    dialog->confirmButton()->setEnabled(isCall);
    if (isCall)
        workbench.select(Selection::call(key));
    QObject::connect(dialog->confirmButton(), &QPushButton::clicked, dialog, [&workbench, dialog, key] {
        dialog->accept();
        emit workbench.requests().undo(Selection::call(key));
    });
}

} // namespace

QComboBox *checkChooser(Workbench &workbench, bool fillsIn)
{
    const Settings &settings = workbench.currentThread().settings;
    auto *chooser = named(new QComboBox, "checkCommand", "Check");
    chooser->setEditable(true);
    chooser->setInsertPolicy(QComboBox::NoInsert);
    chooser->setCompleter(nullptr);
    chooser->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    chooser->lineEdit()->setPlaceholderText("None. A command such as make test");
    chooser->setEditText(settings.check);
    QCoro::connect(onWorker([folder = userFolder(workbench.currentThread())] {
                       return folder.isEmpty() ? QStringList() : suggestChecks(folder);
                   }),
                   chooser, [chooser, fillsIn](const QStringList &suggested) {
                       const QString typed = chooser->currentText();
                       chooser->addItems(suggested);
                       if (!typed.isEmpty() || !fillsIn)
                           chooser->setEditText(typed);
                   });
    return chooser;
}

void askForCheck(Workbench &workbench)
{
    const Settings &settings = workbench.currentThread().settings;
    auto *dialog = new ActionDialog(workbench, "checkDialog", "Let a check decide", "Save");
    dialog->setExplanation("When the agent finishes, Paddock runs this command in the sandbox, without "
                           "asking. A failure goes back to the agent.");
    QComboBox *command = checkChooser(workbench, true);
    auto *retries = named(new QSpinBox, "checkRetries", "Retries");
    retries->setValue(settings.checkRetries);
    auto *always =
        named(new QCheckBox("Always for this project"), "checkForProject", "Always for this project");
    always->setVisible(!userFolder(workbench.currentThread()).isEmpty());
    auto *form = new QFormLayout;
    form->addRow("&Command", command);
    form->addRow("&Retries", retries);
    form->addRow({}, always);
    dialog->body()->addLayout(form);
    QPushButton *now = pushButton("checkNow", "Check now");
    QPushButton *search = pushButton("findCulprit", "Find what broke it");
    now->setEnabled(!workbench.isRunning() && workbench.timeline().end() &&
                    !workbench.timeline().awaitsModel());
    search->setEnabled(!workbench.timeline().snapshots().isEmpty());
    dialog->options()->addWidget(now);
    dialog->options()->addWidget(search);
    for (QPushButton *button : {now, search, dialog->confirmButton()}) {
        button->setAutoDefault(false);
        QObject::connect(button, &QPushButton::clicked, dialog, [=, &workbench] {
            const QString text = command->currentText().trimmed();
            const QJsonObject options{{"check", text}, {"checkRetries", retries->value()}};
            workbench.inSession([options, kept = always->isChecked()](
                                    Session &session) { return saveCheck(session, options, kept); },
                                dialog,
                                [=, &workbench](const Result<> &saved) {
                                    if (!saved)
                                        return dialog->showFailure(saved.error());
                                    dialog->accept();
                                    if (button == now)
                                        workbench.resume();
                                    else if (button == search && !text.isEmpty())
                                        showBisect(workbench, text);
                                });
        });
    }
    dialog->confirmButton()->setDefault(true);
    dialog->resize(600, 0);
    dialog->open();
}

void showBisect(Workbench &workbench, const QString &command)
{
    auto *dialog = new ActionDialog(workbench, "bisectDialog", "What broke the check", "Undo this call…");
    dialog->findChild<QPushButton *>("cancelAction")->setText("Close");
    dialog->confirmButton()->setEnabled(false);
    dialog->setExplanation("Running the check on past snapshots, in throw-away copies…");
    auto *output = named(new CodeView, "bisectOutput", "Output of the check");
    output->setLineNumbersShown(false);
    output->setWrapped(true);
    output->setText("$ " + command);
    auto *changes = new ChangesView(workbench);
    changes->setEmptyText("Searching…", "The change that broke it will appear here.");
    auto *splitter = new QSplitter(Qt::Vertical);
    splitter->addWidget(framed(changes));
    splitter->addWidget(framed(output));
    splitter->setHandleWidth(8);
    splitter->setStyleSheet("QSplitter::handle:vertical { background: transparent }");
    splitter->setSizes({240, 160});
    dialog->body()->addWidget(splitter);
    dialog->makeRoomy();

    const auto progress = CoreClient::callback(output, [output](int version, int versions, bool ok) {
        output->setText(
            output->text() +
            QString("\nVersion %1 of %2 %3").arg(version).arg(versions).arg(ok ? "passes" : "fails"));
    });
    workbench.inSession([command, progress, stop = dialog->stopOnClose()](
                            Session &session) { return bisect(session, command, progress, stop); },
                        dialog,
                        [=, &workbench](const Result<Culprit> &culprit) {
                            changes->setEmptyText(culprit ? "No file changes" : "No call to name", {});
                            if (culprit)
                                return presentCulprit(workbench, dialog, *culprit);
                            dialog->setExplanation(culprit.error().message.section('\n', 0, 0));
                            output->setText(output->text() + '\n' + culprit.error().message.section('\n', 1));
                        });
    dialog->show(); // not modal, since a check can take long
}

} // namespace paddock
