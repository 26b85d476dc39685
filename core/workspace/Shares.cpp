#include "core/workspace/Shares.h"

#include "core/workspace/OtherThreads.h"
#include "sandbox/snapshots/Attempt.h"
#include "sandbox/snapshots/Attribution.h"

namespace paddock::undo {

namespace {

using File = wire::Written::File;

event::Snapshot inBackground(const std::string &call)
{
    return {.key = QString::fromStdString(call), .inBackground = true};
}

class Divider {
public:
    Divider(Store &store, const Division &division, const Hash &before)
        : m_store(store), m_division(division), m_last(before)
    {
    }

    QList<Share> run(const Hash &after)
    {
        const event::Snapshot &asked = m_division.asked;
        const bool isCalls = asked.cause == SnapshotCause::Call;
        if (isCalls && !m_division.isWitnessed) {
            if (const auto time = m_division.endedBy)
                add({.cause = SnapshotCause::User},
                    withOthersChanges(
                        m_store, m_last, after,
                        pathsChangedBy(m_store, m_last, after, m_division.folder.toStdString(), *time)));
            return m_shares << Share{asked, after, true};
        }
        std::vector<File> files = m_division.written;
        std::erase_if(files, [&](const File &file) { return !isCalls && file.call.empty(); });
        const auto [found, left, turns] = files.empty() ? snapshots::SandboxShare{after, after}
                                                        : shareOfSandbox(m_store, m_last, after, files);
        const bool hasOwn = found != left || !turns.empty();
        if (isCalls)
            add({.cause = SnapshotCause::User}, found);
        else if (hasOwn || asked.cause == SnapshotCause::User)
            addOthers(hasOwn ? found : after);
        for (const auto &turn : turns) {
            add(isCalls ? asked : inBackground(turn.call), turn.left);
            add({.cause = SnapshotCause::User}, turn.edited);
        }
        if (hasOwn)
            addBackground(files, left);
        if (isCalls) {
            m_shares.append({asked, m_last = left, true});
            add({.cause = SnapshotCause::User}, after);
            return m_shares;
        }
        if (asked.cause == SnapshotCause::User && m_last == after && !m_shares.isEmpty())
            m_shares.last().isAsked = true;
        else
            m_shares.append({asked, after, true});
        return m_shares;
    }

private:
    void add(const event::Snapshot &snapshot, const Hash &root)
    {
        if (std::exchange(m_last, root) != root)
            m_shares.append({snapshot, root});
    }

    // The user's edits, and then the work of each other thread.
    void addOthers(const Hash &after)
    {
        if (after == m_last)
            return;
        const auto journal = snapshots::orThrow(Journal::open(m_division.paths.database()));
        Event last{.parent = m_division.thread.head};
        while (last.parent != 0 && !last.is<event::Snapshot>())
            last = snapshots::orThrow(journal->event(last.parent));
        QList<Share> theirs;
        Hash rest = after;
        for (const auto &[other, changed] : otherThreadsChanges(*journal, m_division.thread, last.time)) {
            std::set<std::string> written;
            for (const QString &path : changed)
                written.insert(pathBytes(path));
            theirs.prepend({{.cause = SnapshotCause::User,
                             .label = "Changed by “" + other.title.simplified().left(60) + "”"},
                            rest});
            rest = withOthersChanges(m_store, m_last, rest, written);
        }
        add({.cause = SnapshotCause::User}, rest);
        for (const Share &share : std::as_const(theirs))
            add(share.snapshot, share.root);
    }

    // What a server changes during a call may be that call's doing, but not the log that it keeps open.
    void addBackground(const std::vector<File> &files, const Hash &left)
    {
        const event::Snapshot &asked = m_division.asked;
        std::map<std::string, std::set<std::string>> byCall;
        std::set<std::string> later;
        for (const File &file : files) {
            later.insert(file.path);
            if (asked.cause != SnapshotCause::Call ||
                (file.wasOnlyOpen && !file.call.empty() && file.call != asked.key.toStdString()))
                byCall[file.call].insert(file.path);
        }
        for (const auto &[call, paths] : byCall) {
            std::erase_if(later, [&](const std::string &path) { return paths.contains(path); });
            add(inBackground(call), later.empty() ? left : withOthersChanges(m_store, m_last, left, later));
        }
    }

    Store &m_store;
    const Division &m_division;
    Hash m_last;
    QList<Share> m_shares;
};

} // namespace

QList<Share> divide(Store &store, const Division &division, const Hash &before, const Hash &after)
{
    QList<Share> shares = Divider(store, division, before).run(after);
    if (shares.size() > 1)
        store.commit();
    return shares;
}

} // namespace paddock::undo
