#include "core/workspace/HeldChanges.h"

#include "base/System.h"
#include "core/workspace/HeldReport.h"
#include "sandbox/client/Sandbox.h"

#include <QDir>

namespace paddock {

namespace {

constexpr std::chrono::milliseconds restingTime{500};

struct Stored {
    std::string callKey;
    wire::Held held;
    void fields(auto &each) { each(callKey, held); }
};

QString realWorkspace(const SandboxInfo &sandbox)
{
    return sandbox.remote || !sandbox.origin.isEmpty() ? sandbox.shownWorkspace()
                                                       : QFileInfo(sandbox.workspace).canonicalFilePath();
}

} // namespace

HeldChanges::HeldChanges(ThreadState &thread, SandboxHost &sandbox, secrets::Finder &finder,
                         Checkpoints &checkpoints)
    : m_thread(thread), m_sandbox(sandbox), m_finder(finder), m_checkpoints(checkpoints)
{
    m_rest.setSingleShot(true);
    m_rest.callOnTimeout([this] { m_thread.tasks().spawn(collectBetweenCalls()); });
    sandbox.onGuardedChange = [this] { m_rest.start(restingTime); };
    thread.interrupts().onHeldChanges = std::bind_front(&HeldChanges::noteAnswer, this);
}

// A fork inherits its parent's interrupts, but has another workspace.
QString HeldChanges::fileFor(const QString &name) const
{
    return m_thread.paths().logs(m_thread.thread().conversation) + '/' + m_thread.id() + '-' + name;
}

Task<QString> HeldChanges::collect(std::shared_ptr<Sandbox> sandbox, QString callKey)
{
    const Result<wire::Held> held = co_await sandbox->takeHeld();
    if (!held)
        co_return "Changes to files that the host runs, if there were any, were not made. " +
            held.error().message;
    if (held->isEmpty())
        co_return QString();
    const QString workspace = realWorkspace(sandbox->info());
    const secrets::Screen screen = (co_await m_finder.update()).value_or(m_finder.screen());
    const HeldReport report = co_await onWorker([&] { return HeldReport::of(*held, workspace, screen); });
    const QString what =
        "Not changed, because it would run on the user's machine, outside the sandbox: " + report.causes +
        ". A commit made since lacks these changes, and where git brought them, it lists the files as "
        "changed: do not commit that. " +
        (held->gitCommands.empty() ? "" : "The branches and index entries that hold it were put back. ");
    if (m_thread.settings().mode == Mode::AllowAll)
        co_return what +
            "That needs the user's approval, and in this mode nobody is asked. Tell the user what to change.";
    if (report.diff.isEmpty())
        co_return what + "It cannot be shown to the user in full: it is too long, or holds a password. Tell "
                         "the user what to change.";

    const QString id = randomId();
    const auto raised =
        saveFile(fileFor(id + ".held"),
                 QByteArray::fromStdString(wire::encode(Stored{callKey.toStdString(), *held})))
            .and_then([&] {
                return m_thread.interrupts().raise(
                    {.id = id,
                     .name = event::Interrupt::heldChanges,
                     .input = {{"paths", toJsonValue(report.paths)}},
                     .reason = "This would run on your machine, outside the sandbox: " + report.causes + '.',
                     .preview = {{"diff", report.diff}}});
            });
    co_return what +
        (raised ? "The user is being asked, and you will be told the answer. Do not try another way."
                : "The user could not be asked: " + raised.error().message);
}

Task<> HeldChanges::collectBetweenCalls()
{
    const auto sandbox = m_sandbox.running();
    if (!sandbox)
        co_return;
    const auto hold = m_thread.runningCall().isEmpty() ? m_thread.hold() : cancelled();
    if (!hold)
        co_return m_rest.start(restingTime);
    if (const QString note = co_await collect(sandbox, {}); !note.isEmpty())
        m_thread.note(
            event::Notice{"A background process or the terminal tried a change. " + note, true, true});
}

bool HeldChanges::isWaiting() const
{
    return m_releasing ||
           std::ranges::any_of(m_thread.timeline().pendingInterrupts(), &event::Interrupt::isForHeldChanges);
}

Result<> HeldChanges::noteAnswer(const event::Interrupt &interrupt, const event::Answer &answer)
{
    QFile file(fileFor(interrupt.id + ".held"));
    const QString approved = fileFor(interrupt.id + ".approved");
    if (answer.decision != Decision::Approve) {
        file.remove();
        return {};
    }
    m_mayHaveApproved = true;
    if (QFile::exists(approved) || file.rename(approved))
        return {};
    return fail(
        "These changes were held for another thread, or are no longer stored. Deny them, and ask again.",
        Error::Kind::Usage);
}

Task<Result<>> HeldChanges::releaseFile(QString file)
{
    const auto stored = wire::decode<Stored>(loadFile(file).value_or(QByteArray()).toStdString());
    if (!stored)
        co_return fail(file + " is damaged.");
    const auto sandbox = co_await m_sandbox.acquire();
    if (!sandbox)
        co_return fail(sandbox.error());
    // The snapshot counts as the call's, so that undoing the call takes this back too.
    const QString key = stored->callKey.empty() ? randomId() : QString::fromStdString(stored->callKey);
    std::ignore = co_await m_checkpoints.beforeCall(key, {}); // a person has seen these very bytes
    const Result<> released = co_await (*sandbox)->release(stored->held);
    co_await m_checkpoints.afterCall(key);
    co_return released;
}

Task<> HeldChanges::release()
{
    while (m_releasing)
        co_await Deferred(*m_releasing);
    if (!std::exchange(m_mayHaveApproved, false))
        co_return;
    const Deferred<bool> done = m_releasing.emplace();
    const QFileInfo pattern(fileFor("*.approved"));
    for (const QFileInfo &file :
         pattern.dir().entryInfoList({pattern.fileName()}, QDir::Files, QDir::Time | QDir::Reversed)) {
        const Result<> released = co_await releaseFile(file.filePath());
        QFile::remove(file.filePath());
        m_thread.note(
            released ? event::Notice{.text = "The user approved the held changes, and they have been made.",
                                     .forModel = true,
                                     .plain = "The changes that you approved have been made."}
                     : event::Notice{"The user approved the held changes, but they could not be made. " +
                                         released.error().message,
                                     true, true});
    }
    m_releasing.reset();
    done.resolve(true);
}

} // namespace paddock
