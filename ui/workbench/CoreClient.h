#pragma once

#include "core/engine/Engine.h"

#include <QPointer>

namespace paddock {

namespace detail {
template <typename T>
struct Awaited {
    using Type = T;
};
template <typename T>
struct Awaited<QCoro::Task<T>> {
    using Type = T;
};
template <typename T>
struct Flattened {
    using Type = Result<T>;
};
template <typename T>
struct Flattened<Result<T>> {
    using Type = Result<T>;
};
} // namespace detail

// The window's door to core, which lives on one thread of its own.
//
// `work` runs on core's thread, so it captures values, never widgets. It returns nothing, a value, a Result,
// or a Task of one of these. `done` gets a Result on the GUI thread, unless `context` has died.
class CoreClient {
public:
    template <typename Work, typename Argument>
    using ResultOf = typename detail::Flattened<
        typename detail::Awaited<std::invoke_result_t<Work &, Argument &>>::Type>::Type;

    static Result<std::unique_ptr<CoreClient>> start(const Paths &paths);
    // Ends the runs, leaving their interrupts pending, and stops the sandboxes.
    ~CoreClient();

    const Paths &paths() const { return m_paths; }
    // For connecting to; its signals are of all threads. Workbench has those of the current one.
    const Notifier *notifier() const;
    // Hears of the first thread's events after `after`, also other processes', and keeps these threads open.
    void attend(const QStringList &threads, qint64 after);

    // work(Engine &)
    template <typename Work, typename Done>
    void inEngine(Work work, QObject *context, Done done)
    {
        post([work = std::move(work), reply = callback(context, std::move(done))](Engine &engine) {
            return serve(&engine, work, reply);
        });
    }

    // work(Session &). The session and `work` live until its task ends.
    template <typename Work, typename Done>
    void inSession(const QString &thread, Work work, QObject *context, Done done)
    {
        post([thread, work = std::move(work), reply = callback(context, std::move(done))](Engine &engine) {
            const auto session = engine.session(thread);
            return session
                       ? serve(*session, work, reply)
                       : serve(
                             &engine,
                             [&](Engine &) { return ResultOf<Work, Session>(fail(session.error())); }, reply);
        });
    }

    // work(Journal &) returns a Result. It runs on a worker with its own connection, and may take long.
    template <typename Work, typename Done>
    void readJournal(Work work, QObject *context, Done done)
    {
        m_reads.spawn(runOnWorker(
            [path = m_paths.database(), work = std::move(work), reply = callback(context, std::move(done))] {
                reply(Journal::open(path).and_then([&](const auto &journal) { return work(*journal); }));
            }));
    }

    // Wraps a function so that any thread may call it, any number of times: it runs on the GUI thread.
    template <typename Function>
    static auto callback(QObject *context, Function function)
    {
        return [context = QPointer(context),
                function = std::make_shared<Function>(std::move(function))](auto... arguments) {
            onGuiThread([context, function, ... arguments = std::move(arguments)]() mutable {
                if (context)
                    (*function)(std::move(arguments)...);
            });
        };
    }

private:
    explicit CoreClient(Paths paths);
    Result<> openEngine();
    Task<> closeEngine();
    void post(std::function<Task<>(Engine &)> job);
    static void onGuiThread(std::function<void()> function);

    template <typename Pointer, typename Work, typename Reply>
    static Task<> serve(Pointer subject, Work work, Reply reply)
    {
        using Subject = std::remove_reference_t<decltype(*subject)>;
        using Returned = std::invoke_result_t<Work &, Subject &>;
        ResultOf<Work, Subject> result = cancelled();
        if constexpr (std::is_void_v<Returned>) {
            work(*subject);
            result = success();
        } else if constexpr (std::is_same_v<Returned, Task<>>) {
            co_await work(*subject);
            result = success();
        } else if constexpr (std::is_same_v<Returned, typename detail::Awaited<Returned>::Type>) {
            result = work(*subject);
        } else {
            result = co_await work(*subject);
        }
        reply(std::move(result));
        co_return;
    }

    struct Private;
    Paths m_paths;
    TaskScope m_reads;
    std::unique_ptr<Private> d;
};

} // namespace paddock
