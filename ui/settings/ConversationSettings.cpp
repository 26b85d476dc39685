#include "ui/workbench/Panes.h"

#include "core/engine/Session.h"
#include "core/policy/Rule.h"
#include "core/tools/custom/RunContext.h"
#include "core/tools/custom/Template.h"
#include "ui/settings/Fields.h"
#include "ui/settings/Store.h"
#include "ui/theme/CallSummary.h"
#include "ui/theme/Widgets.h"
#include "ui/workbench/Workbench.h"

#include <QMenu>
#include <QToolButton>

namespace paddock {

namespace {

struct ConversationState {
    QString thread;
    QJsonObject config;
    Settings settings;
    QStringList givenContext; // only the keys: a secret does not come back to the window
};

ConversationState stateOf(Session &session)
{
    return {session.state.id(), session.state.config().values(), session.state.thread().settings,
            session.state.context().keys()};
}

// Only what the form changed, so that a rule added meanwhile by "always allow" stays.
Result<> applyToConversation(Session &session, const QJsonObject &before, QJsonObject after)
{
    const RunContext context{session.state.config().section("context").toObject(),
                             after.take("context").toObject()};
    if (auto checked = context.check(); !checked)
        return checked;
    const QJsonObject defaults = toJson(Settings());
    QJsonObject options;
    for (const QString &key : before.keys()) {
        if (after.value(key) != before[key])
            options[key] = after.contains(key) ? after.value(key) : defaults[key];
    }
    if (options.value("maxSteps").toInt(1) < 1)
        return fail("A run needs at least one step.");
    return session.state.changeSettings(options).map([&] {
        for (const QString &key : context.given.keys())
            session.state.setContext(key, context.given[key].toString());
    });
}

void addContextFields(SettingsForm &form, const ConversationState &state)
{
    const QJsonObject declared = state.config["context"].toObject();
    if (declared.isEmpty())
        return;
    form.addHeading("Context",
                    "For your own tools. Kept in memory while the conversation is open, and never stored.");
    for (const QString &key : declared.keys()) {
        const QJsonValue schema = declared[key];
        const QString placeholder =
            state.givenContext.contains(key) ? "Given; type to replace it" : plainText(schema["default"]);
        form.add("context." + key, key, textEditor(placeholder, schema["secret"].toBool()),
                 schema["description"].toString());
    }
}

void showConversationDialog(Workbench &workbench, const ConversationState &state)
{
    const QString &agent = state.settings.agent;
    const QJsonValue agentTools = state.config["agents"][agent]["tools"];
    const QJsonObject before = toJson(state.settings);
    auto *form = new SettingsForm(before);
    form->addHeading("Tools", agentTools.isArray() ? QString("Of those that the agent %1 has.").arg(agent)
                                                   : QString());
    addToolFields(*form, state.config, [agentTools](const QString &name) {
        return !agentTools.isArray() ||
               std::ranges::any_of(fromJson<QStringList>(agentTools), [&](const QString &allowed) {
                   return namesTool(allowed, {name}) || namesTool(name, {allowed});
               });
    });
    form->addHeading("Rules",
                     "Beside those of Settings and of the agent. “Always allow” adds its rules here.");
    addRuleFields(*form);
    addContextFields(*form, state);
    form->addHeading("Limits of a run");
    addRunLimitFields(*form);

    const auto save = [&workbench, thread = state.thread, before](const QJsonObject &after, QObject *context,
                                                                  const SettingsFormDialog::Done &done) {
        workbench.core().inSession(
            thread, [before, after](Session &session) { return applyToConversation(session, before, after); },
            context, done);
    };
    (new SettingsFormDialog("This conversation", form, save, workbench.frame().widget()))->open();
}

void withConversationState(Workbench &workbench, const std::function<void(const ConversationState &)> &use)
{
    if (!workbench.hasThread())
        return workbench.frame().showMessage("Open a conversation first.");
    workbench.inSession(stateOf, &workbench, [&workbench, use](const Result<ConversationState> &state) {
        state ? use(*state) : workbench.showError(state.error());
    });
}

void showAgentMenu(Workbench &workbench, QToolButton *button, QAction *editAction,
                   const ConversationState &state)
{
    auto *menu = named(new QMenu(button), "agentMenu", "Agent");
    menu->setAttribute(Qt::WA_DeleteOnClose);
    for (const ValueChoice &choice : agentChoices(state.config)) {
        QAction *action = menu->addAction(choice.value.isEmpty() ? "No named agent"
                                                                 : QString(choice.text).replace('&', "&&"));
        action->setObjectName("agent:" + choice.value);
        action->setCheckable(true);
        action->setChecked(choice.value == state.settings.agent);
        QObject::connect(action, &QAction::triggered, button, [&workbench, name = choice.value] {
            workbench.inSession([name](Session &session) { return adoptDefaults(session, name); });
        });
    }
    menu->addSeparator();
    menu->addAction(editAction);
    menu->addAction("Manage agents…", button,
                    [&workbench] { emit workbench.requests().openSettings("agents"); });
    menu->popup(button->mapToGlobal(QPoint(0, -menu->sizeHint().height())));
}

} // namespace

void installConversationSettings(Workbench &workbench)
{
    QAction *edit = workbench.frame().addCommand(
        {"conversationSettings", "Tools, rules and context…", Menu::Run, "Ctrl+Alt+G", "tool"}, [&workbench] {
            withConversationState(workbench, std::bind_front(showConversationDialog, std::ref(workbench)));
        });

    QToolButton *button =
        textButton("agentButton", "tool", "Tools", "This conversation's agent, tools, rules and context");
    QObject::connect(button, &QToolButton::clicked, button, [&workbench, button, edit] {
        withConversationState(workbench, std::bind_front(showAgentMenu, std::ref(workbench), button, edit));
    });
    const auto update = [&workbench, button] {
        const Settings &settings = workbench.currentThread().settings;
        const QString tools = settings.tools ? countOf(settings.tools->size(), "tool") : "Tools";
        const QString agent = button->fontMetrics().elidedText(settings.agent, Qt::ElideRight, 110);
        button->setText(agent.isEmpty() ? tools : QString(agent).replace('&', "&&"));
        button->setEnabled(workbench.hasThread());
    };
    QObject::connect(&workbench, &Workbench::threadOpened, button, update);
    QObject::connect(&workbench, &Workbench::threadChanged, button, update);
    update();
    workbench.frame().addComposerWidget(button, 40);
}

} // namespace paddock
