#include "app/cli/editor/Choices.h"

#include "core/config/InsideAgents.h"
#include "core/config/OutsideAgents.h"
#include "core/providers/ServerCheck.h"

#include <QTimer>

namespace paddock::cli {

namespace {

QList<Json> listOfModes(const char *idKey)
{
    QList<Json> modes;
    for (const char *name : enumNames(Mode())) {
        const ModeWords words = wordsFor(*enumFromName<Mode>(name));
        modes.append({{idKey, name}, {"name", words.title}, {"description", words.meaning}});
    }
    return modes;
}

Json selector(const char *id, const char *name, const QString &current, const QList<Json> &options)
{
    return {
        {"id", id},          {"name", name}, {"category", id}, {"type", "select"}, {"currentValue", current},
        {"options", options}};
}

} // namespace

void Choices::add(const ModelChoice &model)
{
    const bool fits = !outsideAgentOf(model) || !runsInside(m_thread.config(), m_thread.settings());
    if (fits && !model.name.isEmpty() && model.provider != nameOf(Protocol::Recorded) &&
        std::ranges::count(m_models, titleOf(model), titleOf) == 0)
        m_models.append(model);
}

Task<> Choices::findModels()
{
    ModelChoice model = m_thread.settings().model;
    add(model);
    const std::stop_source giveUp;
    QTimer patience;
    patience.callOnTimeout([giveUp] { giveUp.request_stop(); });
    patience.start(std::chrono::seconds(2));
    const auto endpoint = outsideAgentOf(model) ? cancelled() : endpointFor(m_thread.config(), model);
    const auto listed =
        endpoint ? co_await listModels(*endpoint, {}, giveUp.get_token()) : fail(endpoint.error());
    for (const ListedModel &one : listed.value_or(QList<ListedModel>())) {
        model.name = one.name;
        add(model);
    }
    for (const Thread &other : m_thread.journal().threads().value_or(QList<Thread>()))
        add(other.settings.model);
    for (const OutsideAgent &agent : outsideAgents())
        add(agent.findProgram().isEmpty() ? ModelChoice() : agent.choice());
}

Json Choices::modes() const
{
    return {{"currentModeId", nameOf(m_thread.settings().mode)}, {"availableModes", listOfModes("id")}};
}

Json Choices::options() const
{
    QList<Json> options{selector("mode", "Mode", nameOf(m_thread.settings().mode), listOfModes("value"))};
    const QString current = titleOf(m_thread.thread().settings.model);
    QStringList titles{current};
    for (const ModelChoice &model : m_models)
        titles.append(titleOf(model));
    titles.removeDuplicates();
    QList<Json> models;
    for (const QString &title : std::as_const(titles))
        models.append({{"value", title}, {"name", title.isEmpty() ? "Choose a model" : title}});
    return options << selector("model", "Model", current, models);
}

Result<> Choices::choose(const QString &option, const QString &value)
{
    if (option == "mode" && enumFromName<Mode>(value))
        return m_thread.changeSettings({{"mode", value}});
    add(m_thread.thread().settings.model);
    if (const auto model = std::ranges::find(m_models, value, titleOf);
        option == "model" && model != m_models.end())
        return m_thread.changeSettings({{"model", toJson(*model)}});
    return fail(QString("\"%1\" is not on offer for \"%2\".").arg(value, option), Error::Kind::Usage);
}

} // namespace paddock::cli
