#include "ui/models/ModelPicker.h"

#include "ui/models/ModelForm.h"
#include "ui/workbench/AgentWatch.h"
#include "ui/workbench/Workbench.h"

#include <QMenu>
#include <QToolButton>

namespace paddock {

namespace {

constexpr qsizetype maxRecentModels = 8;
constexpr int maxButtonTextWidth = 170;

bool isRecorded(const ModelChoice &choice)
{
    return choice.provider == nameOf(Protocol::Recorded);
}

QString serverOf(const ModelChoice &choice)
{
    return choice.baseUrl.isEmpty() ? choice.provider
                                    : QUrl(choice.baseUrl).adjusted(QUrl::RemoveUserInfo).authority();
}

QList<ModelChoice> recentModels(const Workbench &workbench)
{
    QList<ModelChoice> recent;
    for (const Thread &thread : QList{workbench.currentThread()} + workbench.threads()) {
        const ModelChoice &choice = thread.settings.model;
        const bool isListed = std::ranges::any_of(recent, [&](const ModelChoice &other) {
            return other.name == choice.name && serverOf(other) == serverOf(choice);
        });
        if (!choice.name.isEmpty() && !isRecorded(choice) && !outsideAgentOf(choice) && !isListed &&
            recent.size() < maxRecentModels)
            recent.append(choice);
    }
    return recent;
}

void fillPickerMenu(QMenu *menu, Workbench &workbench, QAction *chooseModel)
{
    const ModelChoice current = workbench.currentThread().settings.model;
    const auto offer = [&](QMenu *parent, QString text, const ModelChoice &choice) {
        QAction *const action = parent->addAction(text.replace('&', "&&"), &workbench, [&workbench, choice] {
            workbench.changeSettings({{"model", toJson(choice)}});
        });
        action->setCheckable(true);
        action->setChecked(choice == current);
    };
    menu->clear();
    qDeleteAll(menu->findChildren<QMenu *>(Qt::FindDirectChildrenOnly));
    QStringList levels = reasoningEfforts(modelFacts({}, current.name));
    for (const AgentOffer::Model &model : AgentWatch::of(workbench).offer().models) {
        ModelChoice changed = current;
        changed.name = model.name;
        if (!model.efforts.contains(changed.effort))
            changed.effort.clear();
        offer(menu, model.title, changed);
        if (model.name == current.name)
            levels = QStringList(QString()) + model.efforts;
    }
    menu->addSeparator();
    for (const OutsideAgent &agent : outsideAgents()) {
        if (&agent != outsideAgentOf(current) && !agent.findProgram().isEmpty())
            offer(menu, agent.title, agent.choice());
    }
    for (const ModelChoice &choice : recentModels(workbench))
        offer(menu, choice.name + '\t' + serverOf(choice), choice);
    menu->addSeparator();
    if (!isRecorded(current)) {
        QMenu *const efforts = menu->addMenu("Reasoning effort");
        for (const QString &effort : std::as_const(levels)) {
            ModelChoice changed = current;
            changed.effort = effort;
            offer(efforts, effort.isEmpty() ? "default" : effort, changed);
        }
        menu->addAction("Always for this project", &workbench,
                        [&workbench, current] { workbench.remember({{"model", toJson(current)}}); })
            ->setObjectName("rememberModel");
    }
    menu->addAction(chooseModel);
}

} // namespace

QWidget *modelPicker(Workbench &workbench, QAction *chooseModel)
{
    QToolButton *const button = textButton("modelPicker", "model", "Model", "The model of this conversation");
    auto *const menu = named(new QMenu(button), "modelMenu", "Models");
    button->setPopupMode(QToolButton::InstantPopup);
    QObject::connect(menu, &QMenu::aboutToShow, menu,
                     [=, &workbench] { fillPickerMenu(menu, workbench, chooseModel); });
    QObject::connect(button, &QToolButton::clicked, chooseModel, &QAction::trigger);

    const auto update = [=, &workbench] {
        const ModelChoice &choice = workbench.currentThread().settings.model;
        QString text = choice.name.isEmpty() ? "Choose a model"
                       : isRecorded(choice)  ? "Recorded replies"
                                             : titleOf(choice).section('/', -1);
        text = button->fontMetrics().elidedText(text, Qt::ElideMiddle, maxButtonTextWidth);
        button->setText(text.replace('&', "&&") + (choice.effort.isEmpty() ? "" : " · " + choice.effort));
        button->setMenu(choice.name.isEmpty() ? nullptr : menu);
    };
    QObject::connect(&workbench, &Workbench::threadOpened, button, update);
    QObject::connect(&workbench, &Workbench::threadChanged, button, update);
    update();
    return button;
}

} // namespace paddock
