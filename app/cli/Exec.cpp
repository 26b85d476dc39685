#include "app/cli/Command.h"

#include "app/cli/Output.h"
#include "core/engine/Session.h"
#include "core/policy/Shell.h"
#include "core/tools/builtin/StreamCapture.h"
#include "core/tools/builtin/StreamScrubber.h"
#include "core/workspace/HeldReport.h"
#include "core/workspace/Hidden.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/network/Addresses.h"

#include <QSocketNotifier>
#include <csignal>
#include <fcntl.h>
#include <unistd.h>

namespace paddock::cli {

namespace {

constexpr int brokenPipeStatus = 128 + SIGPIPE;

// Passes one stream of the command on: exactly into a pipe, and as whole characters to JSON or a terminal.
class StreamPrinter {
public:
    StreamPrinter(OutputStream stream, bool json, const Secrets &secrets)
        : m_file(stream == OutputStream::Out ? stdout : stderr),
          m_json(json),
          m_asText(json || isatty(fileno(m_file))),
          m_scrubber(secrets)
    {
    }

    void add(const QByteArray &bytes)
    {
        m_pending += m_scrubber.add(bytes);
        print(m_pending.size() - (m_asText ? unfinishedCharacterLength(m_pending) : 0));
    }

    void finish()
    {
        m_pending += m_scrubber.finish();
        print(m_pending.size());
    }

private:
    void print(qsizetype length)
    {
        const QByteArray bytes = m_pending.left(length);
        m_pending.remove(0, length);
        if (bytes.isEmpty())
            return;
        if (m_json)
            printJson({{"type", "output"},
                       {"stream", m_file == stdout ? "stdout" : "stderr"},
                       {"text", QString::fromUtf8(bytes)}});
        else if (m_file == stdout)
            printBytes(bytes);
        else if (m_asText)
            printQuestion(QString::fromUtf8(bytes));
        else
            std::fwrite(bytes.data(), 1, bytes.size(), stderr);
    }

    FILE *m_file;
    bool m_json;
    bool m_asText;
    StreamScrubber m_scrubber;
    QByteArray m_pending;
};

Task<bool> untilInputIsReadable(Cancel cancel)
{
    const Deferred<bool> readable;
    QSocketNotifier notifier(STDIN_FILENO, QSocketNotifier::Read);
    QObject::connect(&notifier, &QSocketNotifier::activated, [readable] { readable.resolve(true); });
    const std::stop_callback onCancel(cancel, [readable] { readable.resolve(false); });
    co_return co_await readable;
}

Task<> passInput(std::shared_ptr<Process> process, Cancel cancel)
{
    QByteArray buffer(64 << 10, Qt::Uninitialized);
    // When standard input was closed, its number has gone to one of Paddock's own descriptors.
    const bool inherited = fcntl(STDIN_FILENO, F_GETFD) == 0;
    while (inherited && co_await untilInputIsReadable(cancel)) {
        const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
        if (count < 0 && (errno == EINTR || errno == EAGAIN))
            continue;
        if (count <= 0 || !co_await process->write(buffer.first(count)))
            break;
    }
    process->closeInput();
}

Result<ProcessSpec> givenCommand(const Arguments &arguments)
{
    QStringList words = arguments.values("COMMAND");
    if (words.size() > 1)
        std::ranges::transform(words, words.begin(), quoteShellWord);
    ProcessSpec spec{.shellText = words.join(' '), .keepInputOpen = true};
    if (spec.shellText.trimmed().isEmpty())
        return fail("The command is empty.", Error::Kind::Usage);
    if (arguments.has("--timeout")) {
        bool isNumber = false;
        spec.timeoutMs = arguments.value("--timeout").toLongLong(&isNumber);
        if (!isNumber || *spec.timeoutMs < 0)
            return fail("--timeout takes milliseconds, or 0 for none.", Error::Kind::Usage);
    }
    return spec;
}

void explainRefusedHost(const QString &, const Event &event)
{
    if (!event.is<event::Interrupt>())
        return;
    const auto interrupt = event.as<event::Interrupt>();
    printWarning(QString("%1 To let it, add --allow-host %2")
                     .arg(interrupt.reason, interrupt.hosts().join(" --allow-host ")));
}

void reportExit(const ProcessEnd &end, int status, bool json)
{
    if (json)
        printJson({{"type", "end"},
                   {"reason", end.reason == ProcessEnd::Reason::Stopped ? "cancelled" : "finished"},
                   {"message", end.explanation},
                   {"exitCode", status}});
    else if (!end.explanation.isEmpty() && status != brokenPipeStatus)
        printWarning(end.explanation);
}

Task<Result<int>> runInSandbox(std::shared_ptr<Session> session, ProcessSpec command, bool json,
                               Cancel cancel)
{
    for (const QString &warning : session->state.config().warnings())
        printWarning(warning);
    const auto sandbox = co_await session->workspace.sandbox.acquire(cancel);
    if (!sandbox)
        co_return fail(sandbox.error());

    // There is no thread in which to ask, so what is held is named at the end.
    QObject::disconnect(sandbox->get(), &Sandbox::guardedChange, nullptr, nullptr);
    const std::stop_source done;
    const std::stop_callback onCancel(cancel, [done] { done.request_stop(); });
    const auto printers = std::make_shared<std::array<StreamPrinter, 2>>(
        std::array{StreamPrinter(OutputStream::Out, json, session->state.secrets()),
                   StreamPrinter(OutputStream::Err, json, session->state.secrets())});
    const auto seen = std::make_shared<StreamCapture>((*sandbox)->spec().limits.outputCharacters);
    const auto sink = [printers, done, seen](OutputStream stream, const QByteArray &bytes) {
        seen->add(bytes);
        printers->at(size_t(stream)).add(bytes);
        if (std::ferror(stdout)) // its reader has gone, as in `| head`
            done.request_stop();
    };
    const auto process = co_await (*sandbox)->spawn(command, sink, done.get_token());
    if (!process)
        co_return fail(process.error());
    session->tasks.spawn(passInput(*process, done.get_token()));
    const ProcessEnd end = co_await (*process)->finished();
    done.request_stop();
    for (StreamPrinter &printer : *printers)
        printer.finish();

    for (const HiddenThing &thing : hiddenThingsIn(seen->text(), (*sandbox)->info()))
        printWarning(thing.withAdvice());
    if (const auto held = co_await (*sandbox)->takeHeld(); held && !held->isEmpty())
        printWarning("Not changed, because it would run on your machine, outside the sandbox: " +
                     HeldReport::of(*held, (*sandbox)->info().shownWorkspace()).causes + '.');

    const int status = cancel.stop_requested() ? int(Cancelled)
                       : std::ferror(stdout)   ? brokenPipeStatus
                                               : end.exitCode;
    reportExit(end, status, json);
    co_return status;
}

} // namespace

Task<Result<int>> execCommand(Engine &engine, Arguments arguments, Cancel cancel)
{
    const auto command = givenCommand(arguments);
    if (!command)
        co_return fail(command.error());
    const auto options = settingsOptions(arguments);
    if (!options)
        co_return fail(options.error());
    const auto thread = co_await engine.createThread(*options);
    const auto session = thread.and_then([&](const Thread &made) { return engine.session(made.id); });
    if (!session)
        co_return fail(session.error());

    QObject::connect(&engine.notifier(), &Notifier::eventAdded, explainRefusedHost);
    Result<int> status = co_await runInSandbox(*session, *command, arguments.has("--json"), cancel);
    if (const auto deleted = co_await engine.deleteConversation(thread->conversation); !deleted)
        printWarning(deleted.error().message);
    co_return status;
}

} // namespace paddock::cli
