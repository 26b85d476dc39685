#include "core/workspace/Finder.h"

#include "core/text/secrets/Findings.h"
#include "core/text/secrets/Likeness.h"
#include "sandbox/client/Sandbox.h"
#include "sandbox/layout/Collection.h"
#include "sandbox/layout/SecretNames.h"

#include <QRegularExpression>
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

void Finder::noteChanged(const wire::Strings &paths)
{
    if (m_changed.size() + paths.size() > maxNamedFiles)
        expire();
    else
        m_changed.insert(m_changed.end(), paths.begin(), paths.end());
}

void Finder::noteCommand(const QString &command, const QString &output)
{
    if (!command.contains("git"))
        return;
    const auto seek = [this](const QByteArray &clue) {
        m_needsHistory |= !m_soughtInHistory.contains(clue);
        m_soughtInHistory.insert(clue);
    };
    static const QRegularExpression gap(R"([\s:;&|()<>'"]+)");
    for (const QString &word : command.split(gap)) {
        if (layout::secretFileAt(word.toStdString()) != layout::SecretFile::None)
            seek(command.toUtf8());
    }
    // The marks of a diff, and what grep and blame put before a line.
    static const QRegularExpression margin(
        R"(^(?:[-+ ]{1,2}|[^\s:=]+:[^\s:=]*\.[^\s:=]+:(?:\d+:)?|\^?\w{7,} [^)\n]*\d\) ))",
        QRegularExpression::MultilineOption);
    const QByteArray lines = QString(output).remove(margin).toUtf8();
    using enum layout::SecretFile;
    for (const Finding &finding : secretsIn(Settings, lines) + secretsIn(Netrc, lines))
        seek(finding.value);
}

Task<Result<Screen>> Finder::update(wire::Strings paths, Cancel cancel)
{
    return m_thread.tasks().unlessCancelled(updateInTurn(std::move(paths), false), std::move(cancel));
}

Task<Result<Screen>> Finder::updateFor(QString text, Cancel cancel)
{
    co_return !mayHoldSecret(text) ? screen() : co_await update({}, cancel);
}

Task<Result<Screen>> Finder::updateBeforeCall(bool followsSnapshot, Cancel cancel)
{
    if (followsSnapshot)
        noteChanged(m_linked);
    return m_thread.tasks().unlessCancelled(updateInTurn({}, !followsSnapshot), std::move(cancel));
}

Task<bool> Finder::updateAfterCommand()
{
    const qint64 before = m_lessons;
    noteChanged(m_linked);
    co_return co_await updateInTurn({}, false) && m_lessons != before;
}

Task<Result<Screen>> Finder::updateIfNear()
{
    if (!m_sandbox.info().remote || m_sandbox.running())
        co_return co_await updateInTurn({}, true);
    co_return screen().withRules(rules());
}

Task<Result<Screen>> Finder::updateInTurn(wire::Strings paths, bool rereads)
{
    while (m_turn)
        co_await Deferred(*m_turn);
    const auto endTurn = qScopeGuard([this, turn = m_turn.emplace()] {
        m_turn.reset();
        turn.resolve(true);
    });
    followRules();
    wire::Collect request{.walks = std::exchange(m_needsWalk, false),
                          .paths = std::exchange(m_changed, {}),
                          .readsHistory = std::exchange(m_needsHistory, false)};
    request.paths.insert(request.paths.end(), paths.begin(), paths.end());
    if (rereads && !request.walks)
        request.known = m_known;
    if ((!request.walks && !request.readsHistory && request.paths.empty() && request.known.empty()) ||
        m_thread.settings().workspace.isEmpty())
        co_return screen();
    const Result<> done = co_await read(std::move(request));
    m_needsWalk |= !done;
    co_return done.map([this] { return screen(); });
}

Screen::Rules Finder::rules() const
{
    const SandboxInfo info = m_sandbox.info();
    return {info.workspace, unreadablePatterns(m_thread.rules(), info),
            revealedPatterns(m_thread.rules(), info)};
}

void Finder::followRules()
{
    const int serial = m_thread.config().serial();
    if (m_ruledBy && m_ruledBy->first == m_thread.settings() && m_ruledBy->second == serial)
        return;
    m_ruledBy = {m_thread.settings(), serial};
    if (const Screen::Rules now = rules(); now != m_thread.found.rules()) {
        m_thread.found = m_thread.found.withRules(now);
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
    std::erase_if(*files, [this](const wire::Collect::File &file) { return m_thread.found.knows(file); });
    if (!files->empty()) {
        m_thread.found =
            co_await onWorker([&files, before = m_thread.found] { return before.withFiles(*files); });
        ++m_lessons;
    }
    co_return success();
}

// A workspace on this machine is read without waiting for its sandbox.
Task<Result<wire::Collect::Reply>> Finder::collect(wire::Collect request)
{
    if (const Result<> filled = co_await m_sandbox.filled(); !filled)
        co_return fail(filled.error());
    for (const QString &pattern : m_thread.found.rules().unreadable)
        request.unreadable.push_back(pattern.toStdString());
    for (const Mount &mount : m_sandbox.spec().mounts)
        request.mounts.push_back(mount.path.toStdString());
    if (m_sandbox.info().remote) {
        const auto sandbox = co_await m_sandbox.browse();
        co_return sandbox ? co_await (*sandbox)->collect(std::move(request)) : fail(sandbox.error());
    }
    wire::Strings hidden;
    for (const QString &path : m_sandbox.spec().hidden)
        hidden.push_back(path.toStdString());
    const auto work = [&, workspace = m_thread.found.rules().workspace.toStdString(),
                       stop = m_thread.tasks().cancellation()] {
        return layout::collect(workspace, hidden, request, stop);
    };
    // A few small files take less time than the way to a worker and back.
    co_return request.walks || request.readsHistory || !request.paths.empty() ? co_await onWorker(work)
                                                                              : work();
}

} // namespace paddock::secrets
