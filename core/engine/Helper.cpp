#include "core/engine/Helper.h"

#include "base/System.h"
#include "core/engine/Engine.h"
#include "core/engine/Session.h"
#include "core/tools/builtin/CommandLog.h"

namespace paddock {

namespace {

Result<QString> helperThread(Journal &journal, const ThreadState &parent, const Invocation &call)
{
    Thread thread{helperThreadOf(call.key), parent.thread().conversation, parent.id(),
                  parent.screen().secrets().scrub(call.input["label"].toString()).simplified(),
                  parent.settings()};
    if (const auto earlier = journal.thread(thread.id)) {
        if (earlier->parent == parent.id())
            return thread.id;
        thread.id = randomId(); // a fork makes the call again
    }
    QStringList tools{"Read", "Grep", "List", "Skill"};
    tools.removeIf([own = thread.settings.tools](const QString &tool) {
        return own && std::ranges::none_of(*own, [&](const QString &name) { return namesTool(name, tool); });
    });
    thread.settings.tools = tools;
    thread.settings.mode = Mode::ReadOnly;
    thread.settings.network = Network::Off;
    thread.settings.scriptOnly = false;
    thread.settings.credentials.clear();
    thread.settings.check.clear();
    thread.settings.helps = call.key;
    return journal.addThread(thread).map([&] { return thread.id; });
}

QString lastAnswerOf(Journal &journal, const Thread &thread)
{
    auto event = journal.event(thread.head);
    while (event && !event->is<event::Assistant>())
        event = journal.event(event->parent);
    return event ? event->data["text"].toString() : QString();
}

} // namespace

Task<ToolOutput> runHelper(Engine *engine, ThreadState *parent, Invocation call)
{
    const auto opened = helperThread(engine->journal(), *parent, call).and_then([&](const QString &id) {
        return engine->session(id);
    });
    if (!opened)
        co_return ToolOutput::failure(opened.error());
    Session &helper = **opened;
    helper.state.helped = parent;
    helper.state.secrets() = parent->secrets();
    const QJsonObject context = parent->context();
    for (const QString &key : context.keys())
        helper.state.setContext(key, context[key]);

    Result<event::End> end;
    {
        const QObject listener;
        QObject::connect(&helper.state.log(), &ThreadLog::added, &listener,
                         [&] { parent->spentByHelpers[call.key] = helper.state.timeline().totals(); });
        const std::stop_callback onCancel(call.cancel, [&] { helper.tasks.spawn(helper.cancel()); });
        if (call.cancel.stop_requested())
            end = cancelled();
        else if (helper.state.thread().head == 0)
            end = co_await helper.prompt({call.input.value("prompt").toString()});
        else
            end = co_await helper.resume();
    }
    // Nobody would see its question.
    if (end && end->reason == EndReason::Paused)
        end = (co_await helper.cancel()).and_then([] {
            return Result<event::End>(fail("The helper got stuck."));
        });
    helper.state.helped = nullptr;

    const QString answer = lastAnswerOf(engine->journal(), helper.state.thread());
    ToolOutput output{.text = answer, .value = QJsonObject{{"answer", answer}}};
    if (!end || call.cancel.stop_requested())
        output = ToolOutput::failure(end ? cancelled().value() : end.error());
    else if (end->reason != EndReason::Finished)
        output = {Outcome::Failed,
                  ("The helper did not finish. " + end->message + "\n\n" + answer).trimmed()};
    cutWithRestLogged(output, call, fromJson<Limits>(parent->config().section("limits")));
    output.details["thread"] = helper.state.id();
    output.details["spent"] = toJson(helper.state.timeline().totals());
    co_await engine->closeSession(helper.state.id());
    co_return output;
}

} // namespace paddock
