#include "core/checks/ChangedTests.h"

#include "core/workspace/Naming.h"
#include "sandbox/snapshots/Attempt.h"

#include <QRegularExpression>
#include <QSet>

namespace paddock {

using namespace undo;

namespace {

constexpr qsizetype maxNamed = 200;
constexpr uint64_t maxSourceBytes = 4 << 20;

// Each runs from its mark to the first line that closes an item at the mark's indentation.
QStringList testsInside(Store &store, const Hash &root, const QString &path)
{
    static const QRegularExpression source(R"(\.(rs|zig|d|[cm]?[jt]sx?)$)");
    static const QRegularExpression test(
        R"(^([ \t]*)(?:#\[cfg\((?:all\()?test\b|#\[(?:\w+::)?(?:rs)?test\b|test (?:".*" )?\{|unittest\b|if \(import\.meta\.vitest\)))"
        R"((?:.*[;}]$|(?:.*\n)+?\1(?=\S).*[;}]$))",
        QRegularExpression::MultilineOption);
    const auto entry = path.contains(source) ? entryAt(store, root, pathBytes(path)) : std::nullopt;
    if (!snapshots::isKind(entry, scan::Kind::File))
        return {};
    const QString text = QString::fromStdString(contentOf(store, *entry, maxSourceBytes)).remove('\r');
    QStringList tests;
    for (const QRegularExpressionMatch &match : test.globalMatch(text))
        tests.append(match.captured());
    // The line above a mark can turn its test off.
    static const QRegularExpression ignored(R"(#\[(ignore|should_panic)\b)");
    return tests.isEmpty() ? tests : tests << QString::number(text.count(ignored));
}

QList<FileChange> findIn(Store &store, const QList<event::Snapshot> &snapshots, const QString &command,
                         bool betweenCallsToo)
{
    const auto isAgents = [betweenCallsToo](const event::Snapshot &snapshot) {
        return snapshot.cause == SnapshotCause::Call
                   ? !snapshot.key.startsWith(event::Checked::keyPrefix)
                   : betweenCallsToo && snapshot.cause == SnapshotCause::User;
    };
    const auto between = [&](qsizetype from, qsizetype to) {
        // An imported thread has snapshots without their files.
        const Hash before = rootHash(snapshots[from].root);
        const Hash after = rootHash(snapshots[to].root);
        return store.has(before) && store.has(after) ? listChanges(store, before, after)
                                                     : QList<SnapshotChange>();
    };
    QSet<QString> touched;
    for (qsizetype index = 1, start = 0; index < snapshots.size(); ++index) {
        if (!isAgents(snapshots[index])) {
            start = index;
        } else if (index + 1 == snapshots.size() || !isAgents(snapshots[index + 1])) {
            for (const SnapshotChange &change : between(start, index))
                touched.insert(change.path);
        }
    }
    QList<FileChange> found;
    for (const SnapshotChange &change : between(0, snapshots.size() - 1)) {
        if (!touched.contains(change.path))
            continue;
        if (belongsToCheck(change.path, command)) {
            found.append({change.path.toUtf8(), nameOf(change.kind)});
            continue;
        }
        const QStringList before = testsInside(store, rootHash(snapshots.first().root), change.path);
        const QStringList after = testsInside(store, rootHash(snapshots.last().root), change.path);
        if (before != after)
            found.append({change.path.toUtf8(), before.isEmpty()  ? "added"
                                                : after.isEmpty() ? "deleted"
                                                                  : "changed"});
    }
    std::ranges::sort(found, {}, [](const FileChange &file) {
        return std::tuple(file.change == "added", file.change == "changed", file.path);
    });
    return found.mid(0, maxNamed);
}

} // namespace

bool belongsToCheck(const QString &path, const QString &command)
{
    static const QRegularExpression test(
        R"((^|/)((?i:tests?|specs?|testdata|__tests__|__snapshots__|e2e)/|)"
        R"((test[_.-][^/]*|tests\.\w+|[^/]*[_.-](tests?|spec)\.\w+|[^/]*(Tests?|Spec)\.\w+|conftest\.py|pytest\.ini|tox\.ini|)"
        R"((jest|vitest|playwright)\.config\.\w+|phpunit\.xml[.\w]*|\.rspec)$))");
    static const QHash<QString, QStringList> recipes{{"make", {"Makefile", "makefile", "GNUmakefile"}},
                                                     {"just", {"justfile", "Justfile"}},
                                                     {"npm", {"package.json"}},
                                                     {"pnpm", {"package.json"}},
                                                     {"yarn", {"package.json"}},
                                                     {"bun", {"package.json"}},
                                                     {"pytest", {"pyproject.toml", "setup.cfg"}},
                                                     {"ctest", {"CMakeLists.txt"}}};
    static const QRegularExpression gap(R"([\s;&|()<>'"]+)");
    // Python finds a module in the current folder first.
    static const QRegularExpression module(R"(python[\d.]* .*-m (\w+))");
    const QString name = module.match(command).captured(1);
    return (!name.isEmpty() && (path == name + ".py" || path == name + "/__main__.py")) ||
           path.contains(test) ||
           std::ranges::any_of(command.split(gap, Qt::SkipEmptyParts), [&](const QString &word) {
               return word == path || word == "./" + path || recipes.value(word).contains(path);
           });
}

Task<Result<QList<FileChange>>> changedTests(Paths paths, QList<event::Snapshot> snapshots, QString command,
                                             bool betweenCallsToo)
{
    if (snapshots.isEmpty())
        co_return QList<FileChange>();
    co_return co_await snapshots::attemptOnWorker([&] {
        Store store(paths.snapshots().toStdString());
        return findIn(store, snapshots, command, betweenCallsToo);
    });
}

} // namespace paddock
