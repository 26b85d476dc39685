#include "sandbox/guest/gate/FileCalls.h"
#include "sandbox/layout/Walk.h"

#include <algorithm>
#include <cstdio>
#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

// A rename changes what its files are to the host, without a write to any of them.

namespace paddock::guest {

namespace {

void move(const Place &from, const Place &to, unsigned flags)
{
    orFail(renameat2(*from.folder, from.name.c_str(), *to.folder, to.name.c_str(), flags));
}

uint64_t mountOf(const Descriptor &folder)
{
    struct statx status{};
    statx(*folder, "", AT_EMPTY_PATH, STATX_MNT_ID, &status);
    return status.stx_mnt_id;
}

} // namespace

void FileCalls::rename(const Caller &caller, Place from, Place to, unsigned flags)
{
    if (!exists(from))
        throw CallFailed{ENOENT};
    if ((flags & RENAME_NOREPLACE) != 0 && exists(to))
        throw CallFailed{EEXIST};
    if (to.wantsFolder && !from.isFolder() && (flags & RENAME_EXCHANGE) == 0)
        throw CallFailed{ENOTDIR};
    if (mountOf(from.folder) != mountOf(to.folder))
        throw CallFailed{EXDEV};
    if (from.name == "." || from.name == ".." || to.name == "." || to.name == "..")
        throw CallFailed{EBUSY};
    if (from.path == to.path && !from.path.empty() && from.name == to.name)
        return;
    if (isKept(from))
        throw CallFailed{EPERM};
    if (caller.thread() == m_stoppedGit && !guard::gitFolderRecording(to.path).empty())
        throw CallFailed{EROFS};
    refuseIfFrozen(caller, from);
    refuseIfFrozen(caller, to);
    prepare(from);
    prepare(to);

    if ((flags & ~RENAME_NOREPLACE) != 0) {
        const guard::HostCode &code = m_guard.code();
        // Callers fall back on plain renames, as on the many file systems that cannot exchange.
        if (!code.treatsAlike(from.path, to.path) || !m_guard.unreadable().treatsAlike(from.path, to.path) ||
            code.guardsLink(from.path) || code.guardsLink(to.path) || isKept(to) ||
            !guard::gitFolderRecording(from.path).empty() || !guard::gitFolderRecording(to.path).empty())
            throw CallFailed{EINVAL};
        move(from, to, flags);
        if (from.isFolder() || to.isFolder())
            m_guard.ledger().noteExchanged(from.path, to.path);
    } else if (from.isFolder()) {
        renameFolder(from, to, flags);
    } else {
        renameFile(caller, std::move(from), to, flags);
    }
}

void FileCalls::renameFile(const Caller &caller, Place from, const Place &to, unsigned flags)
{
    if (to.isFolder())
        throw CallFailed{EISDIR};
    if (m_guard.unreadable().covers(from.path))
        throw CallFailed{EACCES};
    const guard::HostCode &code = m_guard.code();
    const Content *held = m_guard.held(from.path);
    const bool isLink = held ? held->kind == Content::Kind::Link : from.isLink();
    if (!held && !from.isRegular() && code.isInArea(to.path) && !guard::gitFolderRecording(to.path).empty())
        throw CallFailed{EPERM};

    // The guarded name gets a copy, since a command may still have the original open for writing.
    if (isLink ? code.guardsLink(to.path) : code.guards(to.path)) {
        orFail(faccessat(*from.folder, ".", W_OK, 0));
        submit(to, contentOf(from));
        // What a program has just written in order to rename it, as sed -i does, is nothing to keep.
        if (std::ranges::count(m_lastMade, std::pair(caller.thread(), from.path)) == 0)
            m_guard.noteMoved(to.path, from.path);
    } else if (held) {
        orFail(guard::place(*to.folder, to.name, *held) ? 0 : -1);
    } else if (isKept(to) && to.path.find("/objects/") != std::string::npos) {
        // The same name means the same object, so the one that is there will do.
    } else if (isGuarded(from)) {
        orFail(guard::place(*to.folder, to.name, contentOf(from)) ? 0 : -1);
    } else {
        move(from, to, flags);
        return m_guard.ledger().noteMoved(from.path, to.path, false);
    }
    remove(caller, from, 0);
}

std::vector<FileCalls::Taken> FileCalls::becomingGuarded(const Place &from, const Place &to) const
{
    const guard::HostCode &code = m_guard.code();
    const guard::Move moving{from.path, to.path};
    std::vector<Taken> found;
    const bool whole = layout::walk(*from.file, [&](const layout::WalkedName &entry) {
        if (entry.type == DT_DIR)
            return true;
        const std::string before = joined(from.path, entry.path);
        const std::string after = joined(to.path, entry.path);
        if (m_guard.unreadable().covers(before) && !m_guard.unreadable().covers(after))
            throw CallFailed{EACCES};
        const auto guards = entry.type == DT_LNK ? &guard::HostCode::guardsLink : &guard::HostCode::guards;
        if ((code.*guards)(after, moving) && !(code.*guards)(before, {})) {
            const auto content = guard::contentAt(entry.folder, entry.name);
            if (!content || !*content || content->bytes.size() > wire::maxGuardedBytes ||
                faccessat(entry.folder, ".", W_OK, 0) != 0)
                throw CallFailed{EPERM};
            found.push_back({entry.path, *content});
        }
        return false;
    });
    if (!whole)
        throw CallFailed{EACCES};
    return found;
}

void FileCalls::renameFolder(const Place &from, const Place &to, unsigned flags)
{
    if (to.file && !to.isFolder())
        throw CallFailed{ENOTDIR};
    const bool isPlain =
        (!m_guard.code().isInArea(to.path) || m_guard.code().treatsAlike(from.path, to.path)) &&
        m_guard.unreadable().treatsAlike(from.path, to.path);
    const std::vector<Taken> taken = isPlain ? std::vector<Taken>() : becomingGuarded(from, to);
    const auto put = [&](const Taken &file, const Content &content) {
        return guard::place(*openBeneath(from.file, layout::parentOf(file.name), O_PATH),
                            layout::nameIn(file.name), content);
    };
    try {
        for (const Taken &file : taken)
            orFail(put(file, {}) ? 0 : -1);
        move(from, to, flags);
    } catch (const CallFailed &) {
        for (const Taken &file : taken)
            put(file, file.content);
        throw;
    }
    m_guard.ledger().noteMoved(from.path, to.path, true);
    m_guard.followFolder(from.path, to.path);
    for (const Taken &file : taken) {
        m_guard.submitTaken(joined(to.path, file.name), file.content);
        m_guard.noteMoved(joined(to.path, file.name), joined(from.path, file.name));
    }
}

} // namespace paddock::guest
