#include "ui/files/PathIndex.h"

#include "ui/files/FileSource.h"
#include "ui/files/Ripgrep.h"
#include "ui/workbench/Workbench.h"

namespace paddock {
namespace {

constexpr qsizetype maxIndexBytes = 16 << 20;
// Only the folders that are open in the tree are watched, so a list also grows old by itself.
constexpr std::chrono::seconds indexLifetime(10);

// Matches from the end, so that the file's name is tried before its folders.
std::optional<int> pathScore(const QString &path, const QString &typed)
{
    const qsizetype nameStart = path.lastIndexOf('/') + 1;
    int score = 0;
    qsizetype at = path.size();
    for (auto letter = typed.rbegin(); letter != typed.rend(); ++letter) {
        const qsizetype found = at == 0 ? -1 : path.lastIndexOf(*letter, at - 1, Qt::CaseInsensitive);
        if (found < 0)
            return std::nullopt;
        const bool startsWord = found == 0 || !path[found - 1].isLetterOrNumber() ||
                                (path[found].isUpper() && path[found - 1].isLower());
        score += (found == at - 1 ? 6 : 0) + (startsWord ? 8 : 0) + (found >= nameStart ? 4 : 0);
        at = found;
    }
    const qsizetype whole = path.lastIndexOf(typed, -1, Qt::CaseInsensitive);
    if (whole >= 0)
        score = 20 * int(typed.size()) + (whole == nameStart ? 60 : whole > nameStart ? 30 : 0);
    return 4 * score - 8 * int(path.count('/')) - int(typed.isEmpty() ? 0 : path.size() / 4);
}

Task<> listPaths(Workbench *workbench, Deferred<Result<QStringList>> paths)
{
    const auto output = co_await ripgrepWorkspace(*workbench, {"--files", "--null"}, maxIndexBytes, {});
    if (!output) {
        paths.resolve(fail(output.error()));
        co_return;
    }
    paths.resolve(co_await onWorker([&] {
        QStringList found = QString::fromUtf8(output->bytes).split(QChar(0));
        found.removeLast();
        return found;
    }));
}

Task<Result<QStringList>> matchPaths(Deferred<Result<QStringList>> listing, QString typed, qsizetype limit)
{
    const Result<QStringList> paths = co_await listing;
    if (!paths)
        co_return paths;
    co_return co_await onWorker([&] { return bestPaths(*paths, typed, limit); });
}

} // namespace

QStringList bestPaths(const QStringList &paths, const QString &typed, qsizetype limit)
{
    const QString letters = QString(typed).remove(' ');
    std::vector<std::pair<int, QString>> ranked;
    for (const QString &path : paths) {
        if (const auto score = pathScore(path, letters))
            ranked.emplace_back(-*score, path);
    }
    const auto end = ranked.begin() + std::min<qsizetype>(limit, std::ssize(ranked));
    std::partial_sort(ranked.begin(), end, ranked.end());
    QStringList best;
    for (auto entry = ranked.begin(); entry != end; ++entry)
        best.append(entry->second);
    return best;
}

PathIndex::PathIndex(FileSource &source) : QObject(&source), m_source(source)
{
    const auto forget = [this] { m_paths.reset(); };
    connect(&source, &FileSource::reopened, this, forget);
    connect(&source, &FileSource::foldersChanged, this, forget);
}

Task<Result<QStringList>> PathIndex::match(QString typed, qsizetype limit)
{
    if (!m_paths || (m_paths->isResolved() && m_fresh.hasExpired())) {
        m_fresh.setRemainingTime(indexLifetime);
        if (m_paths.emplace(); m_source.hasWorkspace())
            m_source.workbench().tasks().spawn(listPaths(&m_source.workbench(), *m_paths));
        else
            m_paths->resolve(QStringList());
    }
    return matchPaths(*m_paths, std::move(typed), limit);
}

} // namespace paddock
