#include "app/cli/Command.h"
#include "app/cli/Output.h"
#include "app/cli/Transcript.h"

#include <QDateTime>

namespace paddock::cli {

namespace {

Task<Result<int>> listThreads(Engine &engine, Arguments arguments, Cancel)
{
    const auto threads = engine.journal().threads();
    if (!threads)
        co_return fail(threads.error());
    if (threads->isEmpty() && !arguments.has("--json"))
        printLine("No threads yet. Start one with `paddock run PROMPT`, or try `paddock demo`.");
    for (const Thread &thread : *threads) {
        if (arguments.has("--json"))
            printJson(jsonLine(thread));
        else
            printLine(QStringList{
                thread.id, QDateTime::fromMSecsSinceEpoch(thread.updatedAt).toString("yyyy-MM-dd HH:mm"),
                nameOf(thread.status).leftJustified(7), thread.title}
                          .join("  "));
    }
    co_return Finished;
}

Task<Result<int>> showThread(Engine &engine, Arguments arguments, Cancel)
{
    Transcript transcript(arguments.has("--json"));
    co_return engine.journal()
        .thread(arguments.value("THREAD"))
        .and_then([&](const Thread &thread) {
            transcript.begin(thread);
            return engine.journal().walk(thread.head, 0, Journal::Detail::Whole,
                                         [&](const Event &event) { transcript.add(event); });
        })
        .map([](bool) { return int(Finished); });
}

Task<Result<int>> searchThreads(Engine &engine, Arguments arguments, Cancel)
{
    const auto hits = engine.journal().search(
        arguments.values("WORDS").join(' '), Journal::usualSearchHits,
        [](int percent) { printWarning(QString("Indexing what is new: %1%").arg(percent)); });
    if (!hits)
        co_return fail(hits.error());
    if (hits->isEmpty() && !arguments.has("--json"))
        printLine("No message or call holds all of these words.");
    for (const SearchHit &hit : *hits) {
        if (arguments.has("--json"))
            printJson({{"type", "match"}, {"thread", hit.thread}, {"excerpt", hit.excerpt}});
        else
            printLine(hit.thread + "  " + hit.excerpt);
    }
    co_return Finished;
}

Task<Result<int>> renameThread(Engine &engine, Arguments arguments, Cancel)
{
    co_return engine.renameThread(arguments.value("THREAD"), arguments.value("TITLE")).map([] {
        return int(Finished);
    });
}

Task<Result<int>> deleteConversation(Engine &engine, Arguments arguments, Cancel)
{
    const auto thread = engine.journal().thread(arguments.value("THREAD"));
    if (!thread)
        co_return fail(thread.error());
    if (thread->conversation != thread->id)
        co_return fail(
            QString("%1 is a branch of the conversation %2. To delete that with all its threads, name it.")
                .arg(thread->id, thread->conversation),
            Error::Kind::Usage);
    if (const auto deleted = co_await engine.deleteConversation(thread->conversation); !deleted)
        co_return fail(deleted.error());
    if (!arguments.has("--json"))
        printLine("Deleted. No file of its workspace was touched; `paddock gc` frees its snapshots.");
    co_return Finished;
}

} // namespace

QList<Command> threadCommands()
{
    const Parameter thread = threadParameter();
    return {
        {"threads", "List the threads, newest first", {}, listThreads},
        {"show", "Print a thread's events", {thread}, showThread},
        {"search",
         "Find words in all conversations",
         {{"WORDS", {}, "Each must occur", {}, true, true}},
         searchThreads},
        {"rename", "Give a thread a title", {thread, {"TITLE", {}, "The new title", {}, true}}, renameThread},
        {"delete", "Delete a conversation with its forks", {thread}, deleteConversation}};
}

} // namespace paddock::cli
