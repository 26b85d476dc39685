#include "core/git/CommitTree.h"

#include "core/engine/Session.h"
#include "core/git/Status.h"
#include "core/undo/Undo.h"
#include "core/workspace/Naming.h"
#include "sandbox/snapshots/Attempt.h"

#include <QTemporaryDir>

namespace paddock {

using namespace undo;

namespace {

constexpr qsizetype maxChangedFiles = 20'000;

// Git knows of a mode only whether it is executable.
snapshots::Entry entryOfFile(Store &store, const QString &folder, const std::string &path,
                             const snapshots::MaybeEntry &present)
{
    namespace fs = std::filesystem;
    const fs::path file = folder.toStdString() + '/' + path;
    std::error_code error;
    if (const fs::path target = fs::read_symlink(file, error); !error) {
        snapshots::Entry link = storeContent(store, target.native(), 0777);
        link.kind = scan::Kind::Link;
        if (snapshots::isKind(present, scan::Kind::Link))
            link.takeLooksOf(*present);
        return link;
    }
    QFile opened(file);
    if (!opened.open(QFile::ReadOnly))
        throw Error{pathText(path) + " cannot be read from git: " + opened.errorString()};
    const bool runs = opened.permissions().testFlag(QFile::ExeOwner);
    snapshots::Entry entry = storeContent(store, opened.readAll().toStdString(), runs ? 0755 : 0644);
    if (snapshots::isKind(present, scan::Kind::File) && bool(present->mode & 0100) == runs)
        entry.takeLooksOf(*present);
    return entry;
}

Task<Result<QString>> commitOf(Checkout checkout, CommitChoice choice)
{
    const QString head = co_await checkout.ask({"rev-parse", "--quiet", "--verify", "HEAD"});
    if (choice == CommitChoice::Head)
        co_return head.isEmpty() ? co_await checkout.emptyTree() : head;
    const GitRemote remote = co_await remoteOf(checkout, co_await checkout.ask({"branch", "--show-current"}));
    const QString base = co_await checkout.ask({"merge-base", "HEAD", remote.defaultRef});
    if (base.isEmpty())
        co_return fail("This repository has no default branch, main or master that HEAD comes from.");
    co_return base;
}

} // namespace

Task<Result<CommitRoots>> compareWithCommit(Session &session, CommitChoice choice)
{
    const auto checkout = co_await Checkout::of(session);
    const auto commit = checkout ? co_await commitOf(*checkout, choice) : fail(checkout.error());
    const auto present = commit ? co_await presentRoot(session) : commit;
    if (!present)
        co_return fail(present.error());
    const QTemporaryDir scratch(session.state.paths().data + "/git-XXXXXX");
    const auto staging = co_await checkout->withIndexIn(scratch.path()); // diff would refresh the real one
    const auto changed =
        staging ? co_await staging->git({"-c", "diff.autoRefreshIndex=true", "diff", "--name-status", "-z",
                                         "--no-renames", "--relative", "--ignore-submodules", *commit, "--"})
                : fail(staging.error());
    const auto untracked =
        changed ? co_await checkout->git({"ls-files", "-z", "--others", "--exclude-standard"}) : changed;
    if (!untracked)
        co_return fail(untracked.error());
    QStringList added = itemsIn(*untracked);
    QStringList committed;
    const QStringList pairs = itemsIn(*changed);
    for (qsizetype index = 0; index + 1 < pairs.size(); index += 2)
        (pairs[index] == "A" ? added : committed).append(pairs[index + 1]);
    if (added.size() + committed.size() > maxChangedFiles)
        co_return fail("More than 20,000 files differ from that commit.");

    // Checked out by git, so that its line ends apply.
    auto written = co_await staging->git({"read-tree", *commit});
    if (written)
        written = co_await staging->git(
            {"checkout-index", "-z", "--stdin", "--prefix=" + scratch.filePath("files/")},
            inputOf(committed));
    if (!written)
        co_return fail(written.error());
    const QString files = scratch.filePath("files/") + co_await checkout->ask({"rev-parse", "--show-prefix"});
    co_return co_await snapshots::attemptOnWorker([&, folder = session.state.paths().snapshots()] {
        Store store(folder.toStdString());
        const Hash now = storedRoot(store, *present);
        Hash root = now;
        for (const QString &path : std::as_const(added))
            root = withoutFile(store, root, pathBytes(path.endsWith('/') ? path.chopped(1) : path));
        for (const QString &name : std::as_const(committed)) {
            const std::string path = pathBytes(name);
            root = withEntry(store, root, path, entryOfFile(store, files, path, entryAt(store, now, path)));
        }
        store.commit();
        return CommitRoots{rootText(root), *present};
    });
}

} // namespace paddock
