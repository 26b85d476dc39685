#include "core/git/Status.h"

#include "core/workspace/Naming.h"
#include "sandbox/layout/SecretNames.h"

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

} // namespace

bool GitStatus::File::looksSecret() const
{
    const layout::SecretFile kind = layout::secretFileAt(undo::pathBytes(path));
    const bool isSample = path.endsWith(".example") || path.endsWith(".sample") || path.endsWith(".template");
    return !isTracked && kind != layout::SecretFile::None && !isSample;
}

Task<Result<GitStatus>> statusOf(Checkout checkout)
{
    const auto output = co_await checkout.git(
        {"status", "--porcelain=v2", "--branch", "-z", "--no-renames", "--untracked-files=all", "--", "."});
    if (!output)
        co_return fail(output.error());
    GitStatus status;
    for (const QString &item : itemsIn(*output)) {
        const QString code = item.section(' ', 1, 1);
        if (item.startsWith('#'))
            readHeader(status, code, item.section(' ', 2));
        else if (item.startsWith('?'))
            status.files.append({item.mid(2), "added", false});
        else if (item.startsWith('u'))
            status.files.append({item.section(' ', 10), "conflict"});
        else
            status.files.append({item.section(' ', 8), code.contains('D')   ? "deleted"
                                                       : code.contains('A') ? "added"
                                                                            : "changed"});
    }
    std::ranges::sort(status.files, {}, &GitStatus::File::path);
    status.isMerging = !(co_await checkout.ask({"rev-parse", "--quiet", "--verify", "MERGE_HEAD"})).isEmpty();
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
