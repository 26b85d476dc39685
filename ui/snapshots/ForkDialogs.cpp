#include "core/config/OutsideAgents.h"
#include "core/undo/Fork.h"
#include "ui/composer/PromptEdit.h"
#include "ui/snapshots/ActionDialog.h"
#include "ui/snapshots/Dialogs.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>

namespace paddock {

namespace {

// A typed name stays on the same server.
QComboBox *forkModelChooser(const Workbench &workbench)
{
    auto *chooser = named(new QComboBox, "forkModel", "Model");
    chooser->setEditable(true);
    chooser->setInsertPolicy(QComboBox::NoInsert);
    for (const ModelChoice &model : modelsAtHand(workbench))
        chooser->addItem(titleOf(model), toJson(model));
    return chooser;
}

QJsonObject forkOptions(const QComboBox &chooser)
{
    const QString name = chooser.currentText().trimmed();
    const int known = chooser.findText(name);
    if (name.isEmpty())
        return {};
    return {{"model", known >= 0 ? chooser.itemData(known).toJsonObject() : QJsonObject{{"name", name}}}};
}

} // namespace

QList<ModelChoice> modelsAtHand(const Workbench &workbench)
{
    QList<ModelChoice> models;
    const auto add = [&](const ModelChoice &model) {
        const auto isAlike = [&](const ModelChoice &other) { return titleOf(other) == titleOf(model); };
        if (!model.name.isEmpty() && std::ranges::none_of(models, isAlike))
            models.append(model);
    };
    for (const Thread &thread : QList{workbench.currentThread()} + workbench.threads())
        add(thread.settings.model);
    for (const OutsideAgent &agent : outsideAgents())
        add(agent.findProgram().isEmpty() ? ModelChoice() : agent.choice());
    return models;
}

void askToFork(Workbench &workbench, const ThreadPoint &point)
{
    auto *dialog = new ActionDialog(workbench, "forkDialog", "Fork from " + point.description, "Fork");
    dialog->setExplanation(
        "The fork gets the conversation so far and its own copy of the files. Both threads can run at once.");
    auto *title = named(new QLineEdit("Fork: " + workbench.currentThread().title), "forkTitle", "Title");
    title->setCursorPosition(0);
    QComboBox *model = forkModelChooser(workbench);
    auto *prompt = named(new PromptEdit, "forkPrompt", "Prompt");
    prompt->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    QObject::connect(prompt, &PromptEdit::submitted, dialog->confirmButton(), &QPushButton::click);
    QObject::connect(prompt, &PromptEdit::escaped, dialog, &QDialog::reject);
    dialog->confirmButton()->setDefault(true);
    prompt->setPlaceholderText("What should it do differently? Without a prompt, the fork waits for you.");
    setRole(prompt, Role::Card);
    auto *form = new QFormLayout;
    form->addRow("&Title", title);
    form->addRow("&Model", model);
    form->addRow("&Prompt", prompt);
    dialog->body()->addLayout(form);
    dialog->resize(560, 340);

    QObject::connect(dialog->confirmButton(), &QPushButton::clicked, dialog, [=, &workbench] {
        dialog->setWorking(true);
        const ForkRequest request{point.snapshot, point.afterEvent, forkOptions(*model),
                                  title->text().trimmed()};
        workbench.core().inEngine(
            [request, thread = workbench.currentThread().id](Engine &engine) {
                return forkThread(engine, thread, request);
            },
            dialog,
            [=, &workbench](const Result<Thread> &fork) {
                dialog->setWorking(false);
                if (!fork)
                    return dialog->showFailure(fork.error());
                workbench.openThread(fork->id, [&workbench, text = prompt->toPlainText().trimmed()] {
                    if (!text.isEmpty())
                        workbench.sendPrompt({text});
                });
                dialog->accept();
            });
    });
    dialog->open();
    prompt->setFocus();
}

} // namespace paddock
