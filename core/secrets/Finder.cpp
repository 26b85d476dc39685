#include "core/secrets/Finder.h"

#include "core/agent/Cancellation.h"
#include "core/agent/Session.h"
#include "core/policy/Policy.h"
#include "core/secrets/Likeness.h"
#include "core/undo/Checkpoints.h"
#include "core/workspace/SandboxHost.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/layout/Collection.h"
#include "sandbox/layout/SecretNames.h"

#include <QScopeGuard>

namespace paddock::secrets {

namespace {

constexpr size_t maxNamedFiles = 1000;
constexpr size_t maxRereadFiles = 32;

void remember(wire::Strings &paths, const std::string &path)
{
    if (paths.size() < maxRereadFiles && std::ranges::find(paths, path) == paths.end())
        paths.push_back(path);
}

} // namespace

Screen Finder::screen() const
{
    return m_screen.withGiven(m_session.secrets());
}

void Finder::noteChanged(const wire::Strings &paths)
{
    if (m_changed.size() + paths.size() > maxNamedFiles)
        expire();
    else
        m_changed.insert(m_changed.end(), paths.begin(), paths.end());
}

Task<Result<Screen>> Finder::update(wire::Strings paths, Cancel cancel)
{
    return unlessCancelled(updateInTurn(std::move(paths), false), std::move(cancel));
}

Task<Result<Screen>> Finder::updateFor(QString text, Cancel cancel)
{
    co_return !mayHoldSecret(text) ? screen() : co_await update({}, cancel);
}

Task<Result<Screen>> Finder::updateBeforeCall(bool followsSnapshot, Cancel cancel)
{
    if (followsSnapshot)
        noteChanged(m_linked);
    return unlessCancelled(updateInTurn({}, !followsSnapshot), std::move(cancel));
}

Task<bool> Finder::updateAfterCommand(QString key, QString output)
{
    if (!mayHoldSecret(output))
        co_return false;
    const qint64 before = m_lessons;
    if (!co_await m_session.checkpoints().noteChangesSoFar(key))
        expire();
    noteChanged(m_linked);
    co_await updateInTurn({}, false);
    co_return m_lessons != before;
}

Task<Result<Screen>> Finder::updateIfNear()
{
    if (!m_session.sandbox().info().remote || m_session.sandbox().running())
        co_return co_await updateInTurn({}, true);
    co_return screen().withRules(rules());
}

Task<Result<Screen>> Finder::updateInTurn(wire::Strings paths, bool rereads)
{
    const auto session = m_session.shared_from_this();
    while (m_turn)
        co_await Deferred(*m_turn);
    const auto endTurn = qScopeGuard([this, turn = m_turn.emplace()] {
        m_turn.reset();
        turn.resolve(true);
    });
    followRules();
    wire::Collect request{.walks = std::exchange(m_needsWalk, false), .paths = std::exchange(m_changed, {})};
    request.paths.insert(request.paths.end(), paths.begin(), paths.end());
    if (rereads && !request.walks)
        request.known = m_known;
    if ((!request.walks && request.paths.empty() && request.known.empty()) ||
        m_session.settings().workspace.isEmpty())
        co_return screen();
    const Result<> done = co_await read(std::move(request));
    m_needsWalk |= !done;
    co_return done.map([this] { return screen(); });
}

Screen::Rules Finder::rules() const
{
    const SandboxInfo info = m_session.sandbox().info();
    return {info.workspace, unreadablePatterns(m_session.settings(), m_session.config(), info),
            revealedPatterns(m_session.settings(), m_session.config(), info)};
}

void Finder::followRules()
{
    const int serial = m_session.config().serial();
    if (m_ruledBy && m_ruledBy->first == m_session.settings() && m_ruledBy->second == serial)
        return;
    m_ruledBy = {m_session.settings(), serial};
    if (const Screen::Rules now = rules(); now != m_screen.rules()) {
        m_screen = m_screen.withRules(now);
        expire();
    }
}

Task<Result<>> Finder::read(wire::Collect request)
{
    auto files = co_await collect(std::move(request));
    if (!files)
        co_return fail(files.error());
    for (wire::Collect::File &file : *files) {
        file.bytes.resize(std::min(file.bytes.size(), layout::maxCollectedFileBytes));
        const layout::SecretFile kind = layout::secretFileAt(file.path);
        if (kind == layout::SecretFile::None || kind == layout::SecretFile::GitConfig || file.tracked)
            continue;
        remember(m_known, file.path);
        if (file.linked)
            remember(m_linked, file.path);
    }
    std::erase_if(*files, [this](const wire::Collect::File &file) { return m_screen.knows(file); });
    if (!files->empty()) {
        m_screen = co_await onWorker([&files, before = m_screen] { return before.withFiles(*files); });
        ++m_lessons;
    }
    co_return success();
}

// A workspace on this machine is read without waiting for its sandbox.
Task<Result<wire::Collect::Reply>> Finder::collect(wire::Collect request)
{
    if (const Result<> filled = co_await m_session.checkpoints().filled(); !filled)
        co_return fail(filled.error());
    SandboxHost &host = m_session.sandbox();
    for (const QString &pattern : m_screen.rules().unreadable)
        request.unreadable.push_back(pattern.toStdString());
    for (const Mount &mount : host.spec().mounts)
        request.mounts.push_back(mount.path.toStdString());
    if (host.info().remote) {
        const auto sandbox = co_await host.browse();
        co_return sandbox ? co_await (*sandbox)->collect(std::move(request)) : fail(sandbox.error());
    }
    wire::Strings hidden;
    for (const QString &path : host.spec().hidden)
        hidden.push_back(path.toStdString());
    const auto work = [&, workspace = m_screen.rules().workspace.toStdString(), stop = m_stop.get_token()] {
        return layout::collect(workspace, hidden, request, stop);
    };
    // A few small files take less time than the way to a worker and back.
    co_return request.walks || !request.paths.empty() ? co_await onWorker(work) : work();
}

} // namespace paddock::secrets
