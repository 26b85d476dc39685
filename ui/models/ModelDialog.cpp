#include "ui/models/ModelDialog.h"

#include "ui/models/ModelForm.h"
#include "ui/workbench/AgentWatch.h"
#include "ui/workbench/Workbench.h"

#include <QBoxLayout>
#include <QDialog>
#include <QLabel>
#include <QPushButton>

namespace paddock {

namespace {

void useInConversation(Workbench &workbench, const ModelChoice &choice)
{
    if (workbench.hasThread())
        workbench.changeSettings({{"model", toJson(choice)}});
}

QWidget *localServersCard(ModelForm *form)
{
    auto *const card = new QFrame;
    setRole(card, Role::Card);
    auto *const icon = new IconLabel("plug");
    QLabel *const text = named(wrappedLabel(), "localServers", "Servers on this machine");
    QPushButton *const again = pushButton("lookAgain", "Look again");
    auto *const row = new QHBoxLayout(card);
    row->addWidget(icon);
    row->addWidget(text, 1);
    row->addWidget(again);

    const auto look = [=] {
        text->setText("Looking for a server on this machine…");
        form->lookForLocalServers();
    };
    QObject::connect(again, &QPushButton::clicked, card, look);
    QObject::connect(form, &ModelForm::localServersFound, card, [=](const QStringList &titles) {
        icon->setIcon(titles.isEmpty() ? "plug" : "done", titles.isEmpty() ? Color::Muted : Color::Success);
        text->setText(titles.isEmpty()
                          ? "No Ollama, LM Studio or llama.cpp is running here. Start one, or use an API key."
                          : "Running on this machine: " + titles.join(", ") + '.');
    });
    look();
    return card;
}

QWidget *agentsCard(const QList<QPushButton *> &buttons, QDialog *dialog)
{
    auto *const card = new QFrame;
    setRole(card, Role::Card);
    auto *const row = new QHBoxLayout(card);
    row->addWidget(new IconLabel("done", Color::Success));
    row->addWidget(wrappedLabel("Your own agent needs no key."), 1);
    for (QPushButton *button : buttons) {
        row->addWidget(button);
        QObject::connect(button, &QPushButton::clicked, dialog, &QDialog::accept);
    }
    return card;
}

} // namespace

void showModelDialog(Workbench &workbench)
{
    auto *const dialog = named(new QDialog(workbench.frame().widget()), "modelDialog", "Choose a model");
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Choose a model – Paddock");
    dialog->setMinimumWidth(560);
    auto *const form = new ModelForm(workbench.core(), workbench.currentThread().settings.model);
    QPushButton *const demo = pushButton("modelDemo", "Try the demo instead");
    QPushButton *const cancel = pushButton("modelCancel", "Cancel");
    QPushButton *const use = pushButton("useModel", "Use this model", Role::Primary);

    auto *const buttons = new QHBoxLayout;
    buttons->addWidget(demo);
    buttons->addStretch();
    buttons->addWidget(cancel);
    buttons->addWidget(use);
    auto *const column = new QVBoxLayout(dialog);
    column->setContentsMargins(20, 18, 20, 16);
    column->setSpacing(12);
    column->addWidget(plainLabel("Choose a model", Role::Title));
    if (const auto agents = AgentWatch::of(workbench).buttons("use-"); !agents.isEmpty())
        column->addWidget(agentsCard(agents, dialog));
    column->addWidget(localServersCard(form));
    column->addWidget(form, 1);
    column->addLayout(buttons);
    use->setDefault(true);
    demo->setVisible(workbench.currentThread().settings.model.name.isEmpty());

    QObject::connect(cancel, &QPushButton::clicked, dialog, &QDialog::reject);
    QObject::connect(demo, &QPushButton::clicked, dialog, &QDialog::reject);
    QObject::connect(demo, &QPushButton::clicked, &workbench.requests(), &Requests::openDemo);
    QObject::connect(use, &QPushButton::clicked, form, &ModelForm::save);
    QObject::connect(form, &ModelForm::saved, dialog,
                     [&workbench, dialog](const ModelChoice &choice, const QString &warning) {
                         useInConversation(workbench, choice);
                         if (!warning.isEmpty())
                             workbench.frame().showBanner({"keyring", warning, Color::Warning});
                         dialog->accept();
                     });
    dialog->open();
}

QWidget *modelSettingsPage(Workbench &workbench)
{
    auto *const page = new QWidget;
    auto *const form = new ModelForm(workbench.core(), {});
    QPushButton *const save = pushButton("saveModel", "Save", Role::Primary);
    auto *const column = new QVBoxLayout(page);
    column->setSpacing(12);
    column->addWidget(
        wrappedLabel("The model of new conversations. For any other server, pick the provider whose "
                     "protocol it speaks and enter its base URL. Keys go to the system keyring.",
                     Role::Muted));
    column->addWidget(form);
    form->addButton(save);
    column->addStretch();

    QObject::connect(save, &QPushButton::clicked, form, &ModelForm::save);
    QObject::connect(form, &ModelForm::saved, page, [&workbench](const ModelChoice &choice) {
        if (workbench.events().isEmpty() || workbench.currentThread().settings.model.name.isEmpty())
            useInConversation(workbench, choice);
    });
    return page;
}

} // namespace paddock
