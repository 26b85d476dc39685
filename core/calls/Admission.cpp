#include "core/calls/Admission.h"

#include "core/text/Validation.h"
#include "sandbox/client/Sandbox.h"

namespace paddock {

namespace {

Admission::Ruling settledWith(ToolOutput output)
{
    return tl::make_unexpected(std::move(output));
}

Admission::Ruling stillPaused()
{
    return settledWith({.paused = true});
}

QString withReason(const QString &text, const QString &reason)
{
    return reason.trimmed().isEmpty() ? text : text + " Their reason: " + reason;
}

ToolOutput unknownTool(const QString &name, const QList<Tool> &tools)
{
    QStringList names;
    for (const Tool &tool : tools)
        names.append(wireName(tool.name));
    return {Outcome::Invalid,
            QString("There is no tool \"%1\" here.%2 The tools are: %3.")
                .arg(name, didYouMean(name, names), names.isEmpty() ? "none" : names.join(", "))};
}

ToolOutput suppliedResult(const Tool &tool, const QString &text)
{
    const bool isAsk = tool.outputSchema["properties"].contains("answer");
    return {Outcome::Done, text,
            isAsk ? QJsonObject{{"answer", text}} : parseJson(text.toUtf8()).value_or(text)};
}

// No mode or rule lets this run unasked.
Verdict verdictOn(const GuardedFile &file, Mode mode)
{
    if (mode != Mode::AllowAll)
        return {.reason =
                    QString("This file has effect on your machine, outside the sandbox: %1.").arg(file.why)};
    return {Verdict::Action::Deny, "guarded file",
            QString("%1 has effect on the user's machine, outside the sandbox: %2. A change needs the user's "
                    "approval, and in this mode nobody is asked. Tell the user what to change.")
                .arg(file.path, file.why)};
}

// What a person's answer, or the lack of one, already settles.
std::optional<ToolOutput> answeredResult(const Call &call)
{
    if (!call.interrupt)
        return std::nullopt;
    const InterruptKind kind = call.interrupt->kind;
    if (!call.answer) // a pending approval is weighed again, since the rules may have changed
        return kind == InterruptKind::Approval ? std::nullopt : std::optional(ToolOutput{.paused = true});
    if (kind == InterruptKind::UnknownOutcome && call.answer->decision != Decision::Approve)
        return ToolOutput{
            Outcome::Unknown,
            withReason("Paddock stopped while this call ran, so its outcome is unknown: it may have had "
                       "all, some or none of its effect. The user chose not to run it again.",
                       call.answer->text)};
    if (call.answer->decision == Decision::Deny)
        return ToolOutput{Outcome::Denied, withReason(kind == InterruptKind::Question
                                                          ? "The user declined to answer."
                                                          : "The user denied this call, so it did not run.",
                                                      call.answer->text)};
    return std::nullopt;
}

} // namespace

bool Admission::isCutOff(const Call &call)
{
    return !call.result && call.started && call.started->changesFiles;
}

const Tool *Admission::find(const QList<Tool> &tools, const QString &name)
{
    auto found = std::ranges::find(tools, name, &Tool::name);
    if (found == tools.end())
        found = std::ranges::find(tools, name, [](const Tool &tool) { return wireName(tool.name); });
    return found == tools.end() ? nullptr : &*found;
}

Task<Admission::Ruling> Admission::admit(Call call, QList<Tool> tools, Cancel cancel)
{
    if (isCutOff(call))
        co_return co_await askAboutCutOff(call);
    if (const auto result = answeredResult(call))
        co_return settledWith(*result);

    const Tool *tool = find(tools, call.request.name);
    if (!tool)
        co_return settledWith(unknownTool(call.request.name, tools));
    if (call.answer && call.answer->decision == Decision::Reply)
        co_return settledWith(suppliedResult(*tool, call.answer->text));

    Ruling ruling = co_await checkedInput(call, *tool, cancel);
    if (ruling)
        ruling = co_await applyPolicy(call, *tool, ruling->input, cancel);
    co_return ruling ? requireContext(call, *ruling) : ruling;
}

Task<> Admission::askAhead(Call call, QList<Tool> tools, Cancel cancel)
{
    const Tool *tool = find(tools, call.request.name);
    if (!tool || tool->asksPerson() || call.interrupt || call.started)
        co_return;
    const Verdict verdict =
        decide(m_thread.rules(), m_workspace.sandbox.info(), tool->factsOf(call.request.input));
    if (verdict.action != Verdict::Action::Ask)
        co_return;
    if (const Ruling checked = co_await checkedInput(call, *tool, cancel))
        std::ignore =
            co_await applyPolicy(call, *tool, checked->input, cancel, true); // it is judged in its turn
}

Task<ToolOutput> Admission::askWithoutSnapshot(Call call, Permit permit, QString why, Cancel cancel)
{
    const Tool &tool = permit.tool;
    const auto shown = permit.shown.isEmpty() ? co_await preview(call.request.key, tool, permit.input, cancel)
                                              : permit.shown;
    QJsonObject details = shown.value_or(QJsonObject());
    details.remove("rules");
    details["noSnapshot"] = true;
    co_return pauseOn(call, {.kind = InterruptKind::Approval,
                             .name = tool.name,
                             .input = permit.input,
                             .reason = "No snapshot could be taken, so this call cannot be undone. " + why,
                             .sandbox = m_workspace.sandbox.fingerprint(),
                             .preview = details})
        .error();
}

Task<Admission::Ruling> Admission::askAboutCutOff(Call call)
{
    const auto changes = co_await m_workspace.checkpoints.recover(call.request.key);
    co_return pauseOn(
        call, {.kind = InterruptKind::UnknownOutcome,
               .name = call.request.name,
               .input = call.input(),
               .reason = "Paddock stopped while this call ran, and its outcome was not stored. Approve to "
                         "run it again, or deny to go on without it." +
                         (changes ? QString() : " What it changed is not known: " + changes.error().message),
               .sandbox = m_workspace.sandbox.fingerprint(),
               .preview = changes ? QJsonObject{{"changes", toJsonValue(*changes)}} : QJsonObject()});
}

Task<Admission::Ruling> Admission::checkedInput(Call call, Tool tool, Cancel cancel)
{
    const auto invalid = [&](const QString &why) {
        return settledWith(
            {Outcome::Invalid,
             QString("%1 did not run: its input is not valid. %2").arg(wireName(tool.name), why)});
    };
    if (!call.request.malformed.isEmpty()) {
        const auto parsed = parseJson(call.request.malformed.toUtf8());
        co_return invalid("The arguments must be one JSON object" +
                          (parsed ? "." : " (" + parsed.error().message + ")."));
    }

    const QJsonObject input = call.input();
    if (const auto valid = validate(tool.inputSchema.toQt().toObject(), input); !valid)
        co_return invalid(valid.error().message);
    const bool edited = call.answer && call.answer->input;
    if ((call.interrupt || call.started) && !edited)
        co_return Permit{tool, input}; // the hooks have had their turn

    const auto hooked = co_await m_hooks.beforeTool(tool.name, input, cancel);
    if (!hooked) {
        const bool wasCancelled = hooked.error().kind == Error::Kind::Cancelled;
        co_return settledWith({wasCancelled ? Outcome::Cancelled : Outcome::Denied, hooked.error().message});
    }
    // A hook may block what a person wrote, but an approval covers exactly the input that was approved.
    if (edited || *hooked == input)
        co_return Permit{tool, input};
    const auto valid = validate(tool.inputSchema.toQt().toObject(), *hooked);
    co_return valid ? Permit{tool, *hooked} : invalid("A hook changed it. " + valid.error().message);
}

Task<Admission::Ruling> Admission::applyPolicy(Call call, Tool tool, QJsonObject input, Cancel cancel,
                                               bool ahead)
{
    SandboxHost &sandbox = m_workspace.sandbox;
    const CallFacts facts = tool.factsOf(input);
    Verdict verdict = decide(m_thread.rules(), sandbox.info(), facts);
    const auto guarded =
        verdict.action == Verdict::Action::Deny ? std::nullopt : co_await guardedTarget(facts, cancel);
    if (guarded)
        verdict = verdictOn(*guarded, m_thread.settings().mode);
    const QString guardedPath = guarded ? guarded->path : QString();
    if (verdict.action == Verdict::Action::Deny)
        co_return settledWith({Outcome::Denied,
                               "This call was denied, so it did not run. " + verdict.reason,
                               {},
                               {},
                               {{"deniedBy", verdict.by}}});

    const QString key = call.request.key;
    if (tool.asksPerson())
        co_return pauseOn(call, {.kind = InterruptKind::Question, .name = tool.name, .input = input});

    // Read again: an answer may have come while the hooks ran.
    if (const Call *present = m_thread.timeline().call(key))
        call = *present;
    if (call.interrupt && (call.input() != input || (call.answer && call.answer->decision == Decision::Deny)))
        co_return stillPaused();
    const bool approved = call.answer && call.answer->decision == Decision::Approve;
    if (approved && call.interrupt->sandbox == sandbox.fingerprint() &&
        (!guarded || call.interrupt->preview.value("guarded") == guardedPath))
        co_return Permit{tool, input, "you", guardedPath, call.interrupt->preview};
    const bool asked = call.interrupt && !call.answer;
    if (verdict.action == Verdict::Action::Allow &&
        !(asked && call.interrupt->preview.contains("noSnapshot"))) {
        if (asked && !m_thread.interrupts().withdraw(call.interrupt->id))
            co_return stillPaused();
        co_return Permit{tool, input, verdict.by};
    }
    if (asked)
        co_return stillPaused();

    // Ahead of its turn, a preview may fail only because the calls before it have not run.
    const auto shown = co_await preview(key, tool, input, cancel);
    if (cancel.stop_requested() || (!shown && !ahead))
        co_return settledWith(ToolOutput::failure(shown ? cancelled().value() : shown.error()));
    QJsonObject details = shown.value_or(QJsonObject());
    if (guarded && details.contains("incomplete"))
        co_return settledWith(
            {Outcome::Denied,
             "This file has effect on the user's machine, so a change needs their approval, "
             "and this one cannot be shown in full: it is binary, very long, or holds a password. "
             "Tell the user what to change."});
    details["rules"] = toJsonValue(verdict.rules);
    // Without a preview nobody has seen the change, so it is asked for again in its turn.
    if (guarded && shown)
        details["guarded"] = guardedPath;
    co_return pauseOn(
        call, {.kind = InterruptKind::Approval,
               .name = tool.name,
               .input = input,
               .reason = approved ? "The sandbox has changed since this was approved." : verdict.reason,
               .sandbox = sandbox.fingerprint(),
               .preview = details});
}

// A path that cannot be resolved fails the call itself, with a better message.
Task<std::optional<GuardedFile>> Admission::guardedTarget(CallFacts facts, Cancel cancel)
{
    const QString path = facts.path.value_or(facts.input.value("path").toString());
    if (facts.effect != Effect::Writes || facts.needs != Needs::Files || path.isEmpty())
        co_return std::nullopt;
    const auto sandbox = co_await m_workspace.sandbox.acquire(cancel);
    if (!sandbox)
        co_return std::nullopt;
    co_return (co_await m_thread.tasks().unlessCancelled((*sandbox)->guardOf(path), cancel))
        .value_or(std::nullopt);
}

Task<Result<QJsonObject>> Admission::preview(QString key, Tool tool, QJsonObject input, Cancel cancel)
{
    if (!tool.preview)
        co_return QJsonObject();
    Invocation invocation{
        .key = key, .input = input, .context = m_toolbox.contextFor(tool), .cancel = cancel};
    if (tool.needs != Needs::Nothing) {
        const auto sandbox = co_await m_workspace.sandbox.acquire(cancel);
        if (!sandbox)
            co_return fail(sandbox.error());
        invocation.sandbox = *sandbox;
        invocation.finder = &m_workspace.finder;
    }
    co_return co_await tool.preview(invocation);
}

Admission::Ruling Admission::requireContext(const Call &call, const Permit &permit)
{
    const Tool &tool = permit.tool;
    const QString missing = m_toolbox.missingContext(tool);
    const auto &pending = m_thread.timeline().pendingInterrupts();
    const auto asked = std::ranges::find_if(pending, [&](const event::Interrupt &interrupt) {
        return interrupt.key == call.request.key && !interrupt.contextKey.isEmpty();
    });
    if (asked != pending.end() &&
        (asked->contextKey == missing || !m_thread.interrupts().withdraw(QString(asked->id))))
        return stillPaused();
    if (missing.isEmpty())
        return permit;
    const QString question =
        QString("%1 needs a value for \"%2\". It is used for this run and never stored.\n%3")
            .arg(tool.name, missing, tool.contextSchema["properties"][missing]["description"].toString())
            .trimmed();
    return pauseOn(call, {.kind = InterruptKind::Question,
                          .name = tool.name,
                          .input = {{"question", question}},
                          .contextKey = missing});
}

Admission::Ruling Admission::pauseOn(const Call &call, event::Interrupt interrupt)
{
    interrupt.key = call.request.key;
    interrupt.does = call.request.does;
    std::ignore =
        m_thread.interrupts().raise(interrupt); // a failed write ends the run, and the call stays open
    return stillPaused();
}

} // namespace paddock
