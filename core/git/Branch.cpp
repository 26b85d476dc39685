#include "core/git/Branch.h"

#include "core/engine/Session.h"
#include "core/git/Commit.h"
#include "core/undo/Undo.h"
#include "core/workspace/Naming.h"
#include "sandbox/layout/Repository.h"

#include <QFileInfo>
#include <QRegularExpression>
#include <QTemporaryDir>
#include <filesystem>

namespace paddock {

namespace {

Result<> checkFitsInABranch(const GitStatus &status)
{
    if (!status.operation.isEmpty())
        return fail("A " + status.operation +
                    " is under way in the copy. Have it finished or aborted first.");
    for (const GitStatus::File &file : status.files) {
        if (file.change == "conflict")
            return fail(file.path + " is still in conflict in the copy. Have that resolved first.");
        if (file.hasWorkInside)
            return fail(file.path +
                        " is a repository of its own, with work that a branch cannot carry. Have it "
                        "committed there as a submodule, or apply the changes instead.");
    }
    return {};
}

Task<Result<>> checkIsFree(Checkout origin, QString name)
{
    const bool isCurrent = co_await origin.ask({"branch", "--show-current"}) == name; // even without a commit
    if (isCurrent || co_await origin.git({"show-ref", "--verify", "--quiet", "refs/heads/" + name}))
        co_return fail(QString("%1 has a branch %2 already. Choose another name.").arg(origin.folder, name));
    co_return success();
}

// HEAD itself when nothing is staged.
Task<Result<QString>> commitOf(Checkout staging, QString head, QString message)
{
    const auto written = co_await staging.git({"write-tree"});
    if (!written)
        co_return fail(written.error());
    const QString tree = written->trimmed();
    if (tree == co_await staging.ask({"rev-parse", "--quiet", "--verify", "HEAD^{tree}"}))
        co_return head;
    QStringList command{"commit-tree", tree};
    if (!head.isEmpty())
        command << "-p" << head;
    if (co_await staging.ask({"config", "--type=bool", "commit.gpgSign"}) == "true")
        command << "-S";
    co_return (co_await staging.git(command, message.trimmed().toUtf8() + '\n'))
        .map([](const QByteArray &id) { return QString(id.trimmed()); });
}

Task<Result<>> fetchInto(Checkout origin, QString repository, QString refspec)
{
    const auto fetched = co_await origin.git(
        {"-c", "protocol.version=2", "-c", "protocol.file.allow=always", "fetch", "--quiet", "--no-tags",
         "--no-write-fetch-head", "--no-auto-gc", "--no-recurse-submodules", "--", repository, refspec});
    if (!fetched || !QFileInfo::exists(repository + "/lfs/objects"))
        co_return succeeded(fetched);
    // Git LFS keeps its files beside the objects.
    const QString common = co_await origin.ask({"rev-parse", "--path-format=absolute", "--git-common-dir"});
    co_return co_await onWorker([&]() -> Result<> {
        using enum std::filesystem::copy_options;
        std::error_code error;
        const std::filesystem::path target = common.toStdString() + "/lfs/objects";
        std::filesystem::create_directories(target, error);
        std::filesystem::copy(repository.toStdString() + "/lfs/objects", target,
                              recursive | skip_existing | skip_symlinks, error);
        return error ? fail("The files of Git LFS could not be copied: " +
                            QString::fromStdString(error.message()))
                     : success();
    });
}

// A submodule's commit that only the copy has goes home too, on a branch of the same name.
Task<Result<>> fetchSubmodules(Checkout origin, QString copy, QString commit, QString name)
{
    const auto changed = co_await origin.git({"diff-tree", "-r", "-z", "--relative", "--diff-filter=M",
                                              "--ignore-submodules=none", "HEAD", commit, "--"});
    const QStringList pairs = itemsIn(changed.value_or(QByteArray()));
    for (qsizetype index = 0; index + 1 < pairs.size(); index += 2) {
        const QString path = '/' + pairs[index + 1];
        const QString wanted = pairs[index].section(' ', 3, 3);
        const Checkout inner{.folder = origin.folder + path, .cancel = origin.cancel};
        if (pairs[index].section(' ', 1, 1) != "160000" || !layout::hasGitEntry(inner.folder.toStdString()) ||
            co_await inner.git({"cat-file", "-e", wanted}))
            continue;
        if (const Result<> fetched = co_await fetchInto(inner, copy + path, wanted + ":refs/heads/" + name);
            !fetched)
            co_return fetched;
    }
    co_return success();
}

} // namespace

Task<Result<BranchMade>> applyAsBranch(Session &session, QString name, QString message, Cancel cancel)
{
    const Checkout origin{.folder = session.state.settings().origin, .cancel = cancel};
    if (origin.folder.isEmpty())
        co_return fail(
            "This thread works in its folder directly, so there is nothing to apply. Commit there.");
    const auto held = session.holdIdle();
    const auto copy = held ? co_await Checkout::forChanges(session, cancel) : fail(held.error());
    Result<> done = copy ? co_await checkBranchName(*copy, name) : fail(copy.error());
    if (done)
        done = co_await checkIsFree(origin, name);
    const auto status = done ? co_await statusOf(*copy, true) : fail(done.error());
    done = status.and_then(checkFitsInABranch);
    const auto files = done ? co_await presentRoot(session) : fail(done.error());
    if (!files)
        co_return fail(files.error());

    BranchMade made{origin.folder};
    QSet<QString> paths;
    for (const GitStatus::File &file : status->files) {
        if (file.looksSecret())
            made.leftOut.append(file.path);
        else
            paths.insert(file.path);
    }
    const QTemporaryDir scratch(session.state.paths().data + "/git-XXXXXX");
    const auto staging = co_await stageApart(*copy, *status, paths, scratch.path());
    const auto commit =
        staging ? co_await commitOf(*staging, status->head,
                                    message.trimmed().isEmpty() ? session.state.thread().title : message)
                : fail(staging.error());
    const QString repository =
        copy->folder + '/' + (copy->wrapper.isEmpty() ? ".git" : layout::outsideGitName);
    done = commit ? co_await fetchInto(origin, repository, *commit) : fail(commit.error());
    if (done)
        done = co_await fetchSubmodules(origin, copy->folder, *commit, name);
    if (done)
        done = succeeded(
            co_await origin.git({"update-ref", "-m", "paddock apply", "refs/heads/" + name, *commit, ""}));
    if (!done)
        co_return fail(done.error());
    made.commit = *commit;
    session.state.note(event::Notice{
        .text = QString("Applied to %1 as the branch %2.").arg(made.origin, name), .broughtHome = *files});
    emit session.state.notifier().threadsChanged();
    co_return made;
}

QString branchNameFor(const QString &title)
{
    static const QRegularExpression gap("[^\\p{L}\\p{N}]+");
    return title.toLower().split(gap, Qt::SkipEmptyParts).mid(0, 6).join('-').left(50);
}

} // namespace paddock
