#include "sandbox/client/SandboxPrivate.h"

namespace paddock {

namespace {

template <typename Request>
Task<Result<typename Request::Reply>> ask(std::shared_ptr<Link> warden, Request request, Cancel cancel = {})
{
    const Deferred<Link::Answer> outcome =
        warden->request(Request::type, warden->nextId(), wire::encode(request));
    const std::stop_callback onCancel(cancel, [outcome] { outcome.resolve({}); });
    const Link::Answer answer = co_await outcome;
    if (cancel.stop_requested())
        co_return cancelled();
    const auto reply = answer ? wire::decode<typename Request::Reply>(*answer) : std::nullopt;
    if (!reply)
        co_return fail(answer ? "The sandbox's warden sent a malformed reply."
                              : QString::fromStdString(answer.error().message));
    co_return *reply;
}

} // namespace

void Sandbox::Private::appointWarden(const GuestLaunch &plan)
{
    if (warden)
        warden->close("The sandbox was restarted.");
    warden = Link::open(plan.warden);
    warden->request(wire::Appoint::type, warden->nextId(), wire::encode(plan.appointment));
    briefing = {};
    isUnsettled = false;
}

Task<Result<>> Sandbox::Private::brief(std::shared_ptr<Link> guest, Cancel cancel)
{
    const auto news = co_await ask(warden, wire::Refresh{briefing}, cancel);
    if (news && news->serial > briefing) {
        briefing = news->serial;
        guest->send(wire::Type::Brief, 0, wire::encode(*news));
    }
    if (news || cancel.stop_requested())
        co_return succeeded(news);
    const QString why =
        "The sandbox was ended because its warden, which guards git's files, failed: " + news.error().message;
    guest->close(why);
    co_return fail(why);
}

Task<> Sandbox::Private::relay(wire::Frame question)
{
    const std::shared_ptr<Link> guest = link;
    const Deferred<Link::Answer> answered =
        warden->request(question.type, warden->nextId(), question.payload);
    isUnsettled = true;
    emit q.guardedChange();
    const Link::Answer answer = co_await answered;
    guest->send(answer ? wire::Type::Reply : wire::Type::Failure, question.id, answer.value_or(""));
}

Task<Result<std::optional<GuardedFile>>> Sandbox::guardOf(QString path)
{
    co_return (co_await d->call(wire::Inspect{path.toStdString()}))
        .map([](const wire::Inspect::Reply &reply) {
            return reply.why.empty() ? std::nullopt
                                     : std::optional(GuardedFile{QString::fromStdString(reply.path),
                                                                 QString::fromStdString(reply.why)});
        });
}

Task<Result<wire::Held>> Sandbox::takeHeld()
{
    if (!std::exchange(d->isUnsettled, false))
        co_return wire::Held();
    d->link->send(wire::Type::Settle, 0);
    const auto self = shared_from_this();
    auto held = co_await ask(d->warden, wire::Settle());
    d->witness.wardenActed |= !held || !held->isEmpty();
    co_return held;
}

Task<Result<>> Sandbox::release(wire::Held held)
{
    const auto self = shared_from_this();
    const wire::Release request{std::move(held)};
    const auto placed = co_await d->call(request);
    const auto done = placed ? co_await ask(d->warden, request) : placed;
    co_return succeeded(done);
}

} // namespace paddock
