#include "app/cli/editor/EditorThread.h"

#include "app/cli/Output.h"
#include "app/cli/Transcript.h"
#include "core/config/Catalog.h"
#include "core/text/Markdown.h"
#include "core/undo/Undo.h"

#include <QScopeGuard>

namespace paddock::cli {

namespace {

QString pathOf(const Json &uri)
{
    const QUrl url(uri.toString());
    return url.isLocalFile() ? url.toLocalFile() + (url.hasFragment() ? '#' + url.fragment() : QString())
                             : uri.toString();
}

Result<event::Prompt> promptOf(const Json &blocks)
{
    event::Prompt prompt;
    QString attached;
    for (const Json &block : blocks.items()) {
        const Json resource = block["resource"];
        const bool isLink = block["type"] == "resource_link";
        if (block["type"] == "text") {
            prompt.text += block["text"].toString();
        } else if (resource["blob"].isString() && resource["mimeType"].toString().startsWith("image/")) {
            prompt.images.append({resource["mimeType"].toString(),
                                  QByteArray::fromBase64(resource["blob"].toString().toLatin1())});
        } else if (resource["blob"].isString()) {
            return fail(pathOf(resource["uri"]) + " is neither text nor an image. Name its path instead.",
                        Error::Kind::Usage);
        } else if (block["type"] == "image") {
            prompt.images.append(
                {block["mimeType"].toString(), QByteArray::fromBase64(block["data"].toString().toLatin1())});
        } else if (isLink || block["type"] == "resource") {
            const QString path = pathOf((isLink ? block : resource)["uri"]);
            prompt.text += (prompt.text.isEmpty() || prompt.text.back().isSpace() ? "@" : " @") + path + ' ';
            if (resource["text"].isString())
                attached += "\n\n" + path + ":\n" + fenced(resource["text"].toString());
        } else {
            return fail(QString("A prompt cannot hold content of type \"%1\".").arg(block["type"].toString()),
                        Error::Kind::Usage);
        }
    }
    prompt.text = prompt.text.trimmed() + attached;
    return prompt;
}

// An editor may attach files to a command by itself.
QString typedIn(const Json &blocks)
{
    QString text;
    for (const Json &block : blocks.items())
        text += block["text"].toString();
    return text.simplified();
}

Json commands()
{
    const auto command = [](const char *name, const char *description) {
        return Json{{"name", name}, {"description", description}};
    };
    return {{"sessionUpdate", "available_commands_update"},
            {"availableCommands",
             QList{command("undo",
                           "Take back what the agent changed for the last prompt, and keep your own edits")
                       .set("input", Json{{"hint", "all, for the whole thread"}}),
                   command("continue", "Go on after a stop or a limit, or with the approvals that wait"),
                   command("compact", "Summarise the history, to make room")}}};
}

QList<Json> optionsFor(const event::Interrupt &interrupt)
{
    const auto option = [](const char *kind, const QString &name) {
        return Json{{"optionId", kind}, {"name", name}, {"kind", kind}};
    };
    const bool repeats = interrupt.kind == InterruptKind::UnknownOutcome;
    const QStringList rules = interrupt.kind == InterruptKind::Network
                                  ? interrupt.hosts()
                                  : fromJson<QStringList>(interrupt.preview["rules"]);
    QList<Json> options{option("allow_once", repeats ? "Run it again" : "Allow")};
    if (!rules.isEmpty())
        options.append(option("allow_always", "Always allow " + rules.join(" and ")));
    return options << option("reject_once", repeats ? "Go on without it" : "Deny");
}

} // namespace

EditorThread::EditorThread(Engine &engine, JsonRpcPeer &editor, std::shared_ptr<Session> session)
    : m_editor(editor),
      m_session(std::move(session)),
      m_pin(engine.pin(m_session->state.id())),
      m_choices(m_session->state),
      m_updates(m_session->state.settings().workspace)
{
}

void EditorThread::tell(const QList<Json> &updates)
{
    for (const Json &update : updates)
        m_editor.notify("session/update", {{"sessionId", m_session->state.id()}, {"update", update}});
}

Task<Result<Json>> EditorThread::open(bool replays)
{
    ThreadState &thread = m_session->state;
    co_await m_choices.findModels();
    const auto events = thread.journal().events(thread.id());
    if (!events)
        co_return fail(events.error());
    m_updates = Updates(thread.settings().workspace);
    for (const Event &event : *events) {
        if (const QList<Json> updates = m_updates.of(event); replays)
            tell(updates);
    }
    Notifier &notifier = thread.notifier();
    QObject::disconnect(&notifier, nullptr, &m_connections, nullptr);
    QObject::connect(&notifier, &Notifier::headMoved, &m_connections, [this](const QString &id) {
        if (id != m_session->state.id())
            return;
        tell({agentMessage("This thread was rewound elsewhere. Load it again to see where it stands.")});
        if (m_turn)
            m_turn->request_stop();
    });
    m_subscription = notifier.subscribe(thread.id(), events->isEmpty() ? 0 : events->last().id);
    QObject::connect(&notifier, &Notifier::eventAdded, &m_connections,
                     [this](const QString &id, const Event &event) {
                         if (id == m_session->state.id())
                             follow(event);
                     });
    QObject::connect(&notifier, &Notifier::textStreamed, &m_connections,
                     [this](const QString &id, const QString &text, const QString &reasoning) {
                         if (id == m_session->state.id())
                             tell(m_updates.ofStream(text, reasoning));
                     });
    QObject::connect(&notifier, &Notifier::warned, &m_connections,
                     [this](const QString &id, const QString &text) {
                         if (id == m_session->state.id() && m_turn)
                             tell({agentMessage(fenced(text))});
                     });
    QObject::connect(
        &notifier, &Notifier::threadsChanged, &m_connections, [this] { followSettings(); },
        Qt::QueuedConnection);
    for (const QString &warning : thread.config().warnings())
        printWarning(warning);
    // The editor knows the session only once it has the answer.
    QMetaObject::invokeMethod(&m_connections, [this] { tell({commands()}); }, Qt::QueuedConnection);
    m_toldOptions = m_choices.options();
    co_return Json{{"modes", m_choices.modes()}, {"configOptions", m_toldOptions}};
}

void EditorThread::follow(const Event &event)
{
    const QList<Json> updates = m_updates.of(event);
    if (!event.is<event::Prompt>() || !std::exchange(m_hasOwnPrompt, false))
        tell(updates);
    if (event.is<event::Answer>()) {
        const auto answer = event.as<event::Answer>();
        m_stopAsking.take(answer.interrupt).request_stop();
        if (m_standingAlone.remove(answer.interrupt))
            tell({Json{{"sessionUpdate", "tool_call_update"},
                       {"toolCallId", answer.interrupt},
                       {"status", answer.decision == Decision::Approve ? "completed" : "failed"}}});
    } else if (event.is<event::End>()) {
        std::exchange(m_nextEnd, {}).resolve(event.as<event::End>());
    } else if (event.is<event::Interrupt>() && event.as<event::Interrupt>().kind == InterruptKind::Network &&
               m_turn) {
        m_tasks.spawn(answerLive(event.as<event::Interrupt>()));
    } else if (event.is<event::Assistant>()) {
        const Timeline &timeline = m_updates.timeline();
        const Json cost{{"amount", timeline.totals().cost}, {"currency", "USD"}};
        if (const auto size =
                modelFacts(m_session->state.config(), event.data["model"].toString()).contextTokens)
            tell({Json{{"sessionUpdate", "usage_update"},
                       {"used", timeline.contextTokens()},
                       {"size", *size},
                       {"cost", timeline.totals().costKnown ? cost : Json()}}});
    }
}

void EditorThread::followSettings()
{
    const Json options = m_session->state.log().refresh() ? m_choices.options() : m_toldOptions;
    if (std::exchange(m_toldOptions, options) != options)
        tell({Json{{"sessionUpdate", "current_mode_update"},
                   {"currentModeId", m_choices.modes()["currentModeId"]}},
              Json{{"sessionUpdate", "config_option_update"}, {"configOptions", options}}});
}

Result<Json> EditorThread::choose(const QString &option, const QString &value)
{
    return m_choices.choose(option, value).map([this] {
        return Json{{"configOptions", m_choices.options()}};
    });
}

QList<event::Interrupt> EditorThread::pending() const
{
    return m_session->state.journal()
        .pendingInterruptsOf(m_session->state.id())
        .value_or(QList<event::Interrupt>());
}

Task<Result<Json>> EditorThread::prompt(Json blocks)
{
    const Result<event::Prompt> given = promptOf(blocks);
    while (m_turn && m_turn->stop_requested())
        co_await sleepFor(std::chrono::milliseconds(20));
    if (!given || m_turn)
        co_return given ? fail("This session is in the middle of a prompt. Cancel that first.")
                        : fail(given.error());
    m_turn.emplace();
    const auto over = qScopeGuard([this] {
        std::exchange(m_turn, {})->request_stop();
        m_asking.clear();
        m_hasOwnPrompt = false;
    });
    const Result<event::End> end = co_await answerUntilEnd(co_await begin(*given, typedIn(blocks)));
    if (m_turn->stop_requested()) {
        if (const Result<> stopped =
                m_tasks.cancellation().stop_requested() ? success() : co_await m_session->cancel();
            !stopped)
            co_return fail(stopped.error().message);
        co_return Json{{"stopReason", "cancelled"}};
    }
    if (!end || end->reason == EndReason::Error)
        co_return fail(end ? end->message : end.error().message);
    co_return Json{{"stopReason", stopReasonOf(*end)}};
}

Task<Result<event::End>> EditorThread::begin(event::Prompt prompt, QString typed)
{
    if (typed.section(' ', 0, 0) == "/undo")
        co_return co_await undo(typed.section(' ', 1));
    if (typed == "/compact")
        co_return (co_await m_session->compact()).map([] {
            return event::End{EndReason::Finished, "The history was summarised."};
        });
    if (typed == "/continue")
        co_return co_await m_session->resume();
    if (const QList<event::Interrupt> open = pending();
        !open.isEmpty() && open.first().kind == InterruptKind::Question && prompt.images.isEmpty())
        co_return co_await m_session->resume({{open.first().id, Decision::Reply, {}, prompt.text}});
    m_hasOwnPrompt = true;
    co_return co_await m_session->prompt(prompt);
}

Task<Result<event::End>> EditorThread::undo(QString scope)
{
    if (!scope.isEmpty() && scope != "all")
        co_return fail("Write /undo for the last prompt, or /undo all for the whole thread.");
    const auto undone = co_await undoChanges(
        *m_session, {scope.isEmpty() ? UndoRequest::Scope::Run : UndoRequest::Scope::Thread});
    if (!undone)
        co_return fail(undone.error());
    constexpr qsizetype maxListed = 100;
    QStringList lines;
    for (const SnapshotChange &change : undone->changes.mid(0, maxListed))
        lines.append(nameOf(change.kind).leftJustified(9) + change.path);
    if (undone->changes.size() > maxListed)
        lines.append(QString("and %1 more").arg(undone->changes.size() - maxListed));
    for (const FileConflict &conflict : undone->conflicts)
        lines.append("conflict " + conflict.path + ": " + conflict.resolution);
    lines += undone->moves + undone->warnings;
    if (!undone->before.id.isEmpty())
        lines.append(
            QString("To take this back: paddock restore %1 %2%3")
                .arg(m_session->state.id(), undone->before.id, undone->moves.isEmpty() ? "" : " --git"));
    tell({agentMessage(lines.isEmpty() ? "There is nothing to undo."
                                       : "Undone:\n\n" + fenced(lines.join('\n')))});
    co_return event::End();
}

Task<Result<event::End>> EditorThread::answerUntilEnd(Result<event::End> end)
{
    while (end && end->reason == EndReason::Paused && !m_turn->stop_requested()) {
        const QList<event::Interrupt> open = pending();
        // The next prompt answers a question.
        if (!open.isEmpty() && open.first().kind == InterruptKind::Question)
            co_return event::End{EndReason::Finished, describe(open.first())};
        const Deferred<event::End> next = m_nextEnd;
        const auto answer = open.isEmpty() ? std::optional<event::Answer>() : co_await asking(open.first());
        if (!answer)
            co_return fail(answer.error());
        if (*answer) {
            end = co_await m_session->resume({**answer});
            continue;
        }
        // It was answered elsewhere, and goes on there.
        for (bool wasIdle = false; !next.isResolved();) {
            const auto stored = m_session->state.journal().thread(m_session->state.id());
            const bool isIdle = !stored || stored->status != ThreadStatus::Running;
            if (isIdle && std::exchange(wasIdle, true))
                co_return fail("The Paddock that took the answer has ended. Type /continue to go on.");
            if (!co_await sleepFor(std::chrono::milliseconds(isIdle ? 2000 : 100), m_turn->get_token()))
                co_return cancelled();
        }
        end = co_await next;
    }
    co_return end;
}

EditorThread::Asking EditorThread::asking(const event::Interrupt &interrupt)
{
    if (!m_asking.contains(interrupt.id))
        m_asking[interrupt.id] = m_tasks.spawn(ask(interrupt));
    return m_asking[interrupt.id];
}

Task<Result<std::optional<event::Answer>>> EditorThread::ask(event::Interrupt interrupt)
{
    const std::stop_source stop = m_stopAsking[interrupt.id] = {};
    const std::stop_callback onEnd(m_turn->get_token(), [stop] { stop.request_stop(); });
    const Json call = m_updates.callAwaiting(interrupt);
    const bool standsAlone = call["toolCallId"] == interrupt.id;
    if (standsAlone) {
        m_standingAlone.insert(interrupt.id);
        tell({Json(call).set("sessionUpdate", "tool_call")});
    }
    const Result<Json> reply =
        co_await m_editor.request({.method = "session/request_permission",
                                   .params = {{"sessionId", m_session->state.id()},
                                              {"toolCall", call},
                                              {"options", optionsFor(interrupt)}},
                                   .cancel = stop.get_token(),
                                   .onGivingUp = [this, id = m_editor.nextId()](const Error &) {
                                       m_editor.notify("$/cancel_request", {{"requestId", id}});
                                   }});
    m_stopAsking.remove(interrupt.id);
    const Json outcome = reply.value_or(Json())["outcome"];
    const bool isSelected = outcome["outcome"] == "selected";
    const bool always = isSelected && outcome["optionId"] == "allow_always";
    const bool allows = always || (isSelected && outcome["optionId"] == "allow_once");
    if (!reply && !stop.stop_requested())
        co_return fail("The editor could not ask you, so the approval still waits. " + reply.error().message);
    if (reply && !isSelected)
        cancel();
    co_return isSelected
        ? std::optional(event::Answer{.interrupt = interrupt.id,
                                      .decision = allows ? Decision::Approve : Decision::Deny,
                                      .always = always})
        : std::nullopt;
}

// A command waits for this answer, so it cannot wait for the run to pause.
Task<> EditorThread::answerLive(event::Interrupt interrupt)
{
    if (const auto answer = co_await asking(interrupt); answer && *answer && m_session->isRunning())
        std::ignore = co_await m_session->resume({**answer}); // the prompt gets the run's end
}

Json EditorThread::stopReasonOf(const event::End &end)
{
    if (!end.message.isEmpty() && end.reason != EndReason::Cancelled)
        tell({agentMessage(end.message)});
    const Finish finish = m_updates.timeline().lastFinish();
    if (end.reason == EndReason::Limit)
        return finish == Finish::Length ? "max_tokens" : "max_turn_requests";
    if (end.reason == EndReason::Cancelled)
        return "cancelled";
    return finish == Finish::Refusal && !end.message.isEmpty() ? "refusal" : "end_turn";
}

void EditorThread::cancel()
{
    if (m_turn && m_turn->request_stop())
        m_tasks.spawn(m_session->cancel());
}

Task<> EditorThread::close()
{
    m_tasks.cancel();
    if (m_turn)
        m_turn->request_stop();
    return m_tasks.join();
}

} // namespace paddock::cli
