#include "core/agents/Aside.h"

#include "core/agents/native/ModelCaller.h"
#include "core/agents/outside/AgentLink.h"
#include "core/providers/Wire.h"

namespace paddock {

namespace {

struct Answer {
    event::Assistant response;
    QList<event::Spending> more;
};

Task<Result<Answer>> askOwnModel(ThreadState &thread, QString instructions, Turn question, Cancel cancel)
{
    ModelCaller caller(thread);
    if (const Result<> ready = co_await caller.refresh(cancel); !ready)
        co_return fail(ready.error());
    const QByteArray body = wireOf(caller.endpoint().provider.protocol)
                                .writer(caller.endpoint())
                                ->request({instructions}, {question});
    const Attempt attempt = co_await caller.call({.body = body}, cancel);
    if (attempt.reply.failure)
        co_return fail(caller.explain(*attempt.reply.failure));
    co_return Answer{attempt.reply.response};
}

Task<Result<Answer>> listenTo(AgentLink &link, Turn question, Cancel cancel)
{
    Result<> going = succeeded(co_await link.start({question}, cancel));
    if (going)
        going = co_await link.begin({}, cancel);
    Answer answer;
    while (going) {
        co_await link.waitForReport(cancel);
        const auto said =
            cancel.stop_requested() ? cancelled().value() : link.takeReport().value_or(report::Result());
        if (const auto *reply = std::get_if<report::Reply>(&said))
            answer.response = reply->response;
        else if (const auto *spending = std::get_if<event::Spending>(&said))
            answer.more.append(*spending);
        else if (const auto *error = std::get_if<Error>(&said))
            going = fail(*error);
        if (std::holds_alternative<report::Idle>(said) || !answer.response.toolCalls.isEmpty())
            co_return answer;
    }
    co_return fail(going.error());
}

Task<Result<Answer>> askOutsideAgent(ThreadState &thread, QString instructions, Turn question, Cancel cancel)
{
    const Settings &settings = thread.settings();
    const Result<Endpoint> endpoint = endpointFor(thread.config(), settings.model);
    if (!endpoint)
        co_return fail(endpoint.error());
    const auto link = makeLink(*outsideAgentOf(settings.model),
                               {Blindfold::over(thread.paths(), settings), *endpoint, instructions});
    const Result<Answer> answer = co_await listenTo(*link, question, cancel);
    co_await link->close();
    co_return answer;
}

} // namespace

Task<Result<QString>> askAside(ThreadState &thread, QString instructions, QString question, Cancel cancel)
{
    const auto ask = outsideAgentOf(thread.settings().model) ? askOutsideAgent : askOwnModel;
    const Result<Answer> answer =
        co_await ask(thread, instructions, {.text = thread.screen().secrets().scrub(question)}, cancel);
    if (!answer)
        co_return fail(answer.error());
    const event::Assistant &response = answer->response;
    if (const auto held = thread.hold()) {
        thread.note(
            event::Spending{0, response.usage.value_or(Usage()), response.cacheReadTokens, response.cost});
        for (const event::Spending &spending : answer->more)
            thread.note(spending);
    }
    if (response.text.trimmed().isEmpty())
        co_return fail("The model gave no answer.");
    co_return response.text.trimmed();
}

} // namespace paddock
