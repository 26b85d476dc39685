#include "core/thread/Interrupts.h"

#include "base/System.h"
#include "core/thread/ThreadState.h"

namespace paddock {

namespace {

Result<> checkAnswer(const QList<event::Interrupt> &pending, const event::Answer &answer)
{
    const auto interrupt = std::ranges::find(pending, answer.interrupt, &event::Interrupt::id);
    if (interrupt == pending.end()) {
        QStringList ids;
        for (const event::Interrupt &other : pending)
            ids.append(other.id);
        return fail(
            QString("\"%1\" is not waiting for an answer: it was answered or withdrawn, or never asked. %2")
                .arg(answer.interrupt,
                     ids.isEmpty() ? "Nothing is pending." : "Pending: " + ids.join(", ") + '.'),
            Error::Kind::NotFound);
    }
    const auto misfit = [&](const char *why) { return fail(interrupt->id + ' ' + why, Error::Kind::Usage); };
    const bool question = interrupt->kind == InterruptKind::Question;
    if (answer.decision == Decision::Reply && !question)
        return misfit("is not a question: approve or deny it.");
    if (answer.decision == Decision::Approve && question && !interrupt->key.isEmpty())
        return misfit("is a question: answer or deny it.");
    if (answer.input &&
        (question || interrupt->kind == InterruptKind::Network || interrupt->isForHeldChanges()))
        return misfit("has no input to edit.");
    return {};
}

} // namespace

Result<event::Interrupt> Interrupts::raise(event::Interrupt interrupt)
{
    if (interrupt.id.isEmpty())
        interrupt.id = randomId();
    return m_thread.record(interrupt).map([&] { return interrupt; });
}

std::optional<event::Interrupt> Interrupts::pending(const QString &id) const
{
    const auto &all = m_thread.timeline().pendingInterrupts();
    const auto found = std::ranges::find(all, id, &event::Interrupt::id);
    return found == all.end() ? std::nullopt : std::optional(*found);
}

Result<> Interrupts::check(const QList<event::Interrupt> &pending, const QList<event::Answer> &answers)
{
    for (const event::Answer &answer : answers) {
        if (auto fits = checkAnswer(pending, answer); !fits)
            return fits;
        const auto contradicts = [&](const event::Answer &other) {
            return other.interrupt == answer.interrupt && toJson(other) != toJson(answer);
        };
        if (std::ranges::any_of(answers, contradicts))
            return fail(QString("%1 was given two different answers.").arg(answer.interrupt),
                        Error::Kind::Usage);
    }
    return {};
}

Result<> Interrupts::answer(const QList<event::Answer> &answers)
{
    if (auto fit = check(m_thread.timeline().pendingInterrupts(), answers); !fit)
        return fit;
    for (const event::Answer &answer : answers) {
        if (const auto interrupt = pending(answer.interrupt)) {
            ++m_answersTaken;
            if (auto applied = apply(*interrupt, answer); !applied)
                return applied;
        }
    }
    return {};
}

Result<> Interrupts::apply(const event::Interrupt &interrupt, event::Answer answer)
{
    if (!interrupt.contextKey.isEmpty() && answer.decision == Decision::Reply)
        m_thread.setContext(interrupt.contextKey, std::exchange(answer.text, {}));
    if (answer.input == interrupt.input)
        answer.input.reset();
    if (answer.always && answer.input)
        m_thread.warn("An edited call is approved only once, since the rule on offer was "
                      "for the call before the edit. Give a rule with --allow.");
    answer.always = answer.always && !answer.input && answer.decision == Decision::Approve;
    return (interrupt.isForHeldChanges() ? onHeldChanges(interrupt, answer) : success())
        .and_then([&] { return m_thread.record(answer); })
        .and_then([&] {
            return answer.always ? remember(interrupt, answer.forProject.value_or(false)) : success();
        })
        .and_then([&] { return deliver(interrupt, answer); });
}

Result<> Interrupts::remember(const event::Interrupt &interrupt, bool forProject)
{
    const Settings &settings = m_thread.thread().settings;
    const bool network = interrupt.kind == InterruptKind::Network;
    const QString key = network ? "allowHosts" : "allow";
    const QStringList added = network ? interrupt.hosts() : fromJson<QStringList>(interrupt.preview["rules"]);
    QStringList list = (network ? settings.allowHosts : settings.allow) + added;
    list.removeDuplicates();
    if (const Result<> kept = forProject ? m_thread.remember({{key, toJsonValue(added)}}) : success(); !kept)
        m_thread.warn(kept.error().message);
    return m_thread.changeSettings({{key, toJsonValue(list)}});
}

// A call reads its answer from the journal. The other interrupts have no call to carry it to the model.
Result<> Interrupts::deliver(const event::Interrupt &interrupt, const event::Answer &answer)
{
    const QList<Waiter> waiters = m_waiters.values(interrupt.id);
    m_waiters.remove(interrupt.id);
    bool heard = false;
    for (const Waiter &waiter : waiters) {
        heard = heard || !waiter.isResolved();
        waiter.resolve(answer.decision == Decision::Withdraw ? std::nullopt : std::optional(answer));
    }
    if (heard || (answer.decision == Decision::Withdraw && !interrupt.isForHeldChanges()))
        return {};

    QString text;
    const bool approved = answer.decision == Decision::Approve;
    if (interrupt.kind == InterruptKind::Network) {
        if (approved && !answer.always)
            m_lateApprovals.append({interrupt.input, answer});
        text =
            approved
                ? QString("The user has allowed %1. The request that failed can be made again.")
                      .arg(interrupt.hosts().join(", "))
                : QString("The user denied access to %1. %2").arg(interrupt.hosts().join(", "), answer.text);
    } else if (interrupt.isForHeldChanges() && !approved) {
        text = QString("The user did not approve the changes to %1, so they were not made. %2")
                   .arg(fromJson<QStringList>(interrupt.input["paths"]).join(", "), answer.text);
    } else if (interrupt.key.isEmpty() && answer.decision == Decision::Reply) {
        return m_thread.record(event::Prompt{answer.text});
    } else if (interrupt.key.isEmpty() && !approved) {
        text =
            "The user wants you to stop repeating that call, and to say what is in the way. " + answer.text;
    } else {
        return {};
    }
    return m_thread.record(event::Notice{
        .text = text.trimmed(), .forModel = true, .plain = "The agent was told of your answer."});
}

Result<> Interrupts::withdraw(const QString &id)
{
    const auto interrupt = pending(id);
    return interrupt ? apply(*interrupt, {id, Decision::Withdraw}) : success();
}

Result<> Interrupts::withdrawAll()
{
    Result<> withdrawn;
    while (withdrawn && !m_thread.timeline().pendingInterrupts().isEmpty())
        withdrawn = withdraw(m_thread.timeline().pendingInterrupts().first().id);
    return withdrawn;
}

Result<event::Interrupt> Interrupts::raiseOnce(const event::Interrupt &interrupt)
{
    return m_thread.hold().and_then([&](const ThreadState::Hold &) -> Result<event::Interrupt> {
        for (const event::Interrupt &other : m_thread.timeline().pendingInterrupts()) {
            if (other.kind == interrupt.kind && other.input == interrupt.input)
                return other;
        }
        return raise(interrupt);
    });
}

Task<std::optional<event::Answer>> Interrupts::ask(event::Interrupt interrupt, Cancel cancel)
{
    for (qsizetype index = 0; index < m_lateApprovals.size(); ++index) {
        if (m_lateApprovals[index].first == interrupt.input)
            co_return m_lateApprovals.takeAt(index).second;
    }
    const auto raised = raiseOnce(interrupt);
    if (!raised || !m_thread.notifier().isAttended)
        co_return std::nullopt;

    const Waiter waiter;
    m_waiters.insert(raised->id, waiter);
    const std::stop_callback onCancel(cancel, [waiter] { waiter.resolve(std::nullopt); });
    co_return co_await waiter;
}

void Interrupts::stopWaiting()
{
    for (const Waiter &waiter : std::exchange(m_waiters, {}))
        waiter.resolve(std::nullopt);
}

} // namespace paddock
