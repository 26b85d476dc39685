#include "core/git/Status.h"

#include "core/workspace/Naming.h"
#include "sandbox/layout/SecretNames.h"

#include <QFileInfo>
#include <QRegularExpression>

namespace paddock {

namespace {

void readHeader(GitStatus &status, const QString &name, const QString &value)
{
    if (name == "branch.oid" && value != "(initial)") {
        status.head = value;
    } else if (name == "branch.head" && value != "(detached)") {
        status.branch = value;
    } else if (name == "branch.upstream") {
        status.upstream = value;
    } else if (name == "branch.ab") {
        status.ahead = value.section(' ', 0, 0).toInt();
        status.behind = -value.section(' ', 1).toInt();
    }
}

// In a web address, a token may stand in place of the user too.
QString withoutLogin(QString url)
{
    static const QRegularExpression login("^(https?://)[^/]*@");
    return url.replace(login, "\\1");
}

GitStatus::File fileIn(const QString &item)
{
    const QString code = item.section(' ', 1, 1);
    if (item.startsWith('?'))
        return {.path = item.mid(2), .change = "added", .hasWorkInside = item.endsWith('/')};
    if (item.startsWith('u'))
        return {.path = item.section(' ', 10), .change = "conflict", .isStaged = true};
    const QString submodule = item.section(' ', 2, 2);
    return {.path = item.section(' ', 8),
            .change = code.contains('D')   ? "deleted"
                      : code.contains('A') ? "added"
                                           : "changed",
            .isStaged = !code.startsWith('.'),
            .leavesGit = code.startsWith('D'),
            .hasWorkInside = submodule.contains('M') || submodule.contains('U')};
}

// A file that was removed from the index and is there all the same is listed twice.
void addFile(QMap<QString, GitStatus::File> &files, const GitStatus::File &file)
{
    if (!files.contains(file.path))
        files.insert(file.path, file);
    else if (!file.looksSecret())
        files.insert(file.path, {.path = file.path, .change = "changed", .isStaged = true});
}

Task<QString> operationIn(Checkout checkout)
{
    static const QList<std::pair<QByteArray, QString>> signs{{"rebase-merge", "rebase"},
                                                             {"rebase-apply", "rebase"},
                                                             {"MERGE_HEAD", "merge"},
                                                             {"CHERRY_PICK_HEAD", "cherry-pick"},
                                                             {"REVERT_HEAD", "revert"}};
    const QString folder = co_await checkout.ask({"rev-parse", "--absolute-git-dir"});
    const QByteArrayList names =
        (co_await checkout.run("ls", {"--", folder})).value_or(QByteArray()).split('\n');
    const auto found =
        std::ranges::find_if(signs, [&](const auto &sign) { return names.contains(sign.first); });
    co_return found == signs.end() ? QString() : found->second;
}

} // namespace

bool GitStatus::File::looksSecret() const
{
    const layout::SecretFile kind = layout::secretFileAt(undo::pathBytes(path));
    const bool isSample = path.endsWith(".example") || path.endsWith(".sample") || path.endsWith(".template");
    return change == "added" && kind != layout::SecretFile::None && !isSample;
}

Task<Result<GitStatus>> statusOf(Checkout checkout, bool looksIntoSubmodules)
{
    const auto output = co_await checkout.git(
        {"status", "--porcelain=v2", "--branch", "-z", "--no-renames", "--untracked-files=all",
         looksIntoSubmodules ? "--ignore-submodules=none" : "--ignore-submodules=dirty", "--", "."});
    if (!output)
        co_return fail(output.error());
    GitStatus status;
    QMap<QString, GitStatus::File> files;
    for (const QString &item : itemsIn(*output)) {
        if (item.startsWith('#'))
            readHeader(status, item.section(' ', 1, 1), item.section(' ', 2));
        else
            addFile(files, fileIn(item));
    }
    status.files = files.values();
    status.operation = co_await operationIn(checkout);
    if (checkout.origin.isEmpty())
        co_return status;
    // What could not be copied was not deleted.
    const QString top = checkout.origin + '/' + co_await checkout.ask({"rev-parse", "--show-cdup"});
    status.files.removeIf([&](const GitStatus::File &file) {
        const QFileInfo source(top + file.path);
        return file.change == "deleted" && !file.isStaged && source.isFile() && !source.isSymLink() &&
               (uint64_t(source.size()) > checkout.maxCopiedBytes || !source.isReadable());
    });
    co_return status;
}

Task<GitRemote> remoteOf(Checkout checkout, QString branch)
{
    const QStringList names = (co_await checkout.ask({"remote"})).split('\n');
    const QString chosen = co_await checkout.ask(
        {"for-each-ref", "--count=1", "--format=%(push:remotename)", "refs/heads/" + branch});
    GitRemote remote{names.contains(chosen) ? chosen : names.contains("origin") ? "origin" : names.first()};
    if (!remote.name.isEmpty()) {
        remote.url = withoutLogin(co_await checkout.ask({"remote", "get-url", "--", remote.name}));
        const QString urls =
            co_await checkout.ask({"remote", "get-url", "--push", "--all", "--", remote.name});
        QStringList all = urls.split('\n');
        std::ranges::transform(all, all.begin(), withoutLogin);
        remote.pushUrl = all.join(" and ");
    }

    const QString theirs = "refs/remotes/" + remote.name + '/';
    if (const auto count = co_await checkout.git({"rev-list", "--count", theirs + branch + "..HEAD", "--"});
        count && !branch.isEmpty())
        remote.unpushed = count->trimmed().toInt();
    const QStringList refs =
        (co_await checkout.ask({"for-each-ref", "--format=%(refname)", theirs + "main", theirs + "master",
                                "refs/heads/main", "refs/heads/master"}))
            .split('\n');
    remote.defaultRef = co_await checkout.ask({"symbolic-ref", "--quiet", theirs + "HEAD"});
    if (remote.defaultRef.isEmpty())
        remote.defaultRef = refs.filter(theirs).value(0, refs.first());
    remote.defaultBranch = remote.defaultRef.startsWith(theirs) ? remote.defaultRef.mid(theirs.size())
                                                                : remote.defaultRef.section('/', 2);
    co_return remote;
}

} // namespace paddock
