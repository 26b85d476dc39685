#include "core/git/Checkout.h"

#include "core/engine/Session.h"
#include "core/workspace/LiveWorkspace.h"
#include "core/workspace/Naming.h"
#include "sandbox/drivers/HostPrograms.h"
#include "sandbox/layout/Repository.h"

#include <QFileInfo>
#include <QRegularExpression>

namespace paddock {

namespace {

constexpr qsizetype maxOutputBytes = 4 << 20; // as in runOnHost
constexpr std::chrono::minutes patience(60);  // a hook may run all the tests

// As NAME, a line feed and the value.
Task<QStringList> settingsIn(Checkout checkout, QString scope)
{
    co_return itemsIn(
        (co_await checkout.git({"config", scope, "--includes", "--list", "-z"})).value_or(QByteArray()));
}

Checkout withSettings(Checkout checkout, const QStringList &settings)
{
    int count = 0;
    for (const QString &setting : settings) {
        const QString number = QString::number(count++);
        checkout.variables << "GIT_CONFIG_KEY_" + number + '=' + setting.section('\n', 0, 0)
                           << "GIT_CONFIG_VALUE_" + number + '=' +
                                  (setting.contains('\n') ? setting.section('\n', 1) : "true");
    }
    return count == 0 ? checkout : checkout.with(QString("GIT_CONFIG_COUNT=%1").arg(count));
}

Task<Result<Checkout>> locate(Session &session, Cancel cancel)
{
    const Settings settings = session.state.settings();
    if (settings.workspace.isEmpty() || session.workspace.sandbox.info().remote)
        co_return fail("This thread's files are not on this machine, so your git cannot work on them.",
                       Error::Kind::NotFound);
    if (const Result<> filled = co_await session.workspace.sandbox.filled(); !filled)
        co_return fail(filled.error());
    distrustProgramsIn(settings.workspace);
    if (!settings.origin.isEmpty())
        distrustProgramsIn(settings.origin);
    Checkout checkout{settings.workspace, settings.origin, {"GIT_TERMINAL_PROMPT=0"}, {}, cancel};
    checkout.maxCopiedBytes =
        undo::scanRulesOf(session.workspace.checkpoints.workspace().place(), session.state.paths())
            .maxFileBytes;
    const std::string folder = checkout.folder.toStdString();
    if (layout::hasGitEntry(folder) || (checkout.origin.isEmpty() && !layout::treeAround(folder).empty()))
        co_return checkout;

    // The copy of one folder of a repository is whole only at its origin's path.
    const QString own = checkout.folder + '/' + layout::outsideGitName;
    const QString theirs = QString::fromStdString(layout::outsideGitFolder(checkout.origin.toStdString()));
    if (checkout.origin.isEmpty() || !QFileInfo(own).isDir() || theirs.isEmpty())
        co_return fail("This folder is not in a git repository.", Error::Kind::NotFound);
    checkout.wrapper << "bwrap" << "--dev-bind" << "/" << "/" << "--bind" << own << theirs << "--bind"
                     << checkout.folder << checkout.origin << "--tmpfs"
                     << checkout.origin + '/' + layout::outsideGitName << "--chdir" << checkout.origin
                     << "--";
    co_return checkout;
}

} // namespace

Task<Result<Checkout>> Checkout::of(Session &session, Cancel cancel)
{
    const auto checkout = co_await locate(session, cancel);
    const auto listed =
        checkout ? co_await checkout->git({"config", "--list", "-z"}) : fail(checkout.error());
    if (!listed)
        co_return fail(listed.error());
    QStringList settings{"core.hooksPath\n/dev/null"};
    // A filter may load code from the workspace, as `python -m nbstripout` does. Git LFS is only a program.
    static const QRegularExpression filter(
        R"(\A(filter\..*)\.(clean|smudge|process)\n(?!git-lfs (clean -- %f|smudge( --skip)? -- %f|filter-process( --skip)?)\z))");
    for (const QString &setting : itemsIn(*listed)) {
        if (const auto found = filter.match(setting); found.hasMatch())
            settings << found.captured() << found.captured(1) + ".required\nfalse";
    }
    // A copy keeps its files' times but not their inodes, so git would read them all again.
    if (!checkout->origin.isEmpty())
        settings << "core.checkStat\nminimal" << "core.trustCtime\nfalse";
    co_return withSettings(*checkout, settings)
        .with("GIT_NO_LAZY_FETCH=1")
        .with("GIT_ALLOW_PROTOCOL=none")
        .with("GIT_LFS_SKIP_SMUDGE=1");
}

Task<Result<Checkout>> Checkout::forChanges(Session &session, Cancel cancel)
{
    const auto checkout = co_await locate(session, cancel);
    if (!checkout || checkout->origin.isEmpty())
        co_return checkout;
    QStringList atOrigin = co_await settingsIn({checkout->origin}, "--global");
    if (atOrigin == co_await settingsIn(*checkout, "--global"))
        co_return checkout;
    const QStringList own = co_await settingsIn(*checkout, "--local");
    atOrigin.removeIf([&](const QString &setting) {
        const QString name = setting.section('\n', 0, 0);
        const auto setsIt = [&](const QString &other) { return other.section('\n', 0, 0) == name; };
        return name.startsWith("include") || std::ranges::any_of(own, setsIt);
    });
    co_return withSettings(*checkout, atOrigin);
}

Task<Result<Checkout>> Checkout::withIndexIn(QString scratch) const
{
    const QString own = co_await ask({"rev-parse", "--path-format=absolute", "--git-path", "index"});
    Checkout staging = with("GIT_INDEX_FILE=" + scratch + "/index");
    if (!co_await run("test", {"-e", own}))
        co_return staging;
    co_return (co_await run("cp", {"-p", "--", own, scratch + "/index"})).map([&](const QByteArray &) {
        return staging;
    });
}

Task<Result<QByteArray>> Checkout::run(QString program, QStringList arguments, QByteArray input) const
{
    const QStringList words = wrapper + QStringList(program) + arguments;
    const HostCommand command{words.first(), words.mid(1), variables, true, folder, true};
    const Result<QByteArray> output = co_await runOnHost(command, cancel, input, patience);
    if (output && output->size() >= maxOutputBytes)
        co_return fail(program +
                       " printed more than 4 MiB. Ignore the files that do not belong in the repository.");
    co_return output;
}

Task<Result<QByteArray>> Checkout::git(QStringList arguments, QByteArray input) const
{
    return run("git", QStringList{"--no-optional-locks", "-c", "core.fsmonitor=false"} + arguments,
               std::move(input));
}

Task<QString> Checkout::ask(QStringList arguments) const
{
    co_return QString::fromUtf8((co_await git(arguments)).value_or(QByteArray())).trimmed();
}

Checkout Checkout::with(const QString &variable) const
{
    Checkout changed = *this;
    changed.variables.append(variable);
    return changed;
}

QStringList itemsIn(const QByteArray &output)
{
    QStringList items;
    for (const QByteArray &item : output.split('\0'))
        items.append(undo::pathText(item.toStdString()));
    items.removeLast();
    return items;
}

QByteArray inputOf(const QStringList &paths, const QByteArray &prefix)
{
    QByteArray bytes;
    for (const QString &path : paths)
        bytes += prefix + QByteArray::fromStdString(undo::pathBytes(path)) + '\0';
    return bytes;
}

Task<Result<>> checkBranchName(Checkout checkout, QString name)
{
    if (name.startsWith('-') || name == "HEAD" || name == "@" ||
        !co_await checkout.git({"check-ref-format", "refs/heads/" + name}))
        co_return fail(
            QString("\"%1\" is not a name that git allows for a branch. Use one such as fix/login.")
                .arg(name),
            Error::Kind::Usage);
    co_return success();
}

} // namespace paddock
