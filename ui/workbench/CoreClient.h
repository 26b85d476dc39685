#pragma once

#include "core/agent/Engine.h"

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
class CoreClient : public QObject {
    Q_OBJECT

public:
    template <typename Work, typename Argument>
    using ResultOf = typename detail::Flattened<
        typename detail::Awaited<std::invoke_result_t<Work &, Argument &>>::Type>::Type;

    static Result<std::unique_ptr<CoreClient>> start(const Paths &paths);
    // Ends the runs, leaving their interrupts pending, and stops the sandboxes.
    ~CoreClient() override;

    const Paths &paths() const { return m_paths; }

    // work(Engine &)
    template <typename Work, typename Done>
    void inEngine(Work work, QObject *context, Done done)
    {
        post([work = std::move(work), reply = callback(context, std::move(done))](
                 Engine &engine, Alive alive) { serve(&engine, std::move(alive), work, reply); });
    }

    // work(Session &). The session and `work` live until its task ends.
    template <typename Work, typename Done>
    void inSession(const QString &thread, Work work, QObject *context, Done done)
    {
        post([thread, work = std::move(work), reply = callback(context, std::move(done))](Engine &engine,
                                                                                          Alive alive) {
            if (const auto session = engine.session(thread))
                serve(session->get(), both(std::move(alive), *session), work, reply);
            else
                reply(ResultOf<Work, Session>(fail(session.error())));
        });
    }

    // work(Journal &) returns a Result. It runs on a worker with its own connection, and may take long.
    template <typename Work, typename Done>
    void readJournal(Work work, QObject *context, Done done)
    {
        runOnWorker(
            [path = m_paths.database(), work = std::move(work), reply = callback(context, std::move(done))] {
                reply(Journal::open(path).and_then([&](const auto &journal) { return work(*journal); }));
            });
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

signals:
    // Engine's signals, for all threads. Workbench has those of the current thread.
    void eventAdded(const QString &thread, const paddock::Event &event);
    void headMoved(const QString &thread);
    void threadsChanged();
    void queueChanged(const QString &thread, const QStringList &prompts);
    void textStreamed(const QString &thread, const QString &text, const QString &reasoning);
    void outputStreamed(const QString &thread, const QString &key, paddock::OutputStream stream,
                        const QByteArray &bytes);
    void activityChanged(const QString &thread, const paddock::Activity &activity);
    void sandboxChanged(const QString &thread);
    void filesChanged(const QString &thread);
    void warned(const QString &thread, const QString &text);

private:
    // Shutting down waits for those who hold one.
    using Alive = std::shared_ptr<void>;

    explicit CoreClient(Paths paths);
    Result<> openEngine();
    Task<> closeEngine();
    void post(std::function<void(Engine &, Alive)> job);
    static Alive both(Alive first, Alive second);
    static void onGuiThread(std::function<void()> function);

    template <typename Subject, typename Work, typename Reply>
    static Task<> serve(Subject *subject, [[maybe_unused]] Alive alive, Work work, Reply reply)
    {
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
    std::unique_ptr<Private> d;
};

} // namespace paddock
