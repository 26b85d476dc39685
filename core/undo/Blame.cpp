#include "core/undo/Blame.h"

#include "core/engine/Session.h"
#include "core/text/Text.h"
#include "core/text/secrets/ScreenedDiff.h"
#include "core/undo/Undo.h"
#include "core/workspace/Naming.h"
#include "sandbox/snapshots/Attempt.h"

#include <QSet>
#include <numeric>

namespace paddock {

using namespace undo;
using snapshots::isKind;
using snapshots::Kind;
using snapshots::MaybeEntry;

namespace {

constexpr uint64_t maxBlamedBytes = 8 << 20;

// In UTF-8 and with a line feed after each line, so that a change of line ends alone writes no line.
QByteArray textOf(Store &store, const MaybeEntry &entry)
{
    if (!isKind(entry, Kind::File) || entry->size > maxBlamedBytes)
        return {};
    QString text = decodeText(contentOf(store, *entry)).text;
    if (!text.isEmpty() && !text.endsWith('\n'))
        text += '\n';
    return text.replace("\r\n", "\n").toUtf8();
}

// Of the files that this change deleted, the one with most of these lines, if it has half of them.
std::string earlierName(Store &store, const Hash &before, const Hash &after, std::string path,
                        const snapshots::Entry &file)
{
    constexpr int maxCompared = 1000; // as git's diff.renameLimit
    const QByteArrayList all = textOf(store, file).split('\n');
    const QSet<QByteArray> lines(all.begin(), all.end());
    double best = 0.5;
    int compared = 0;
    forEachChange(store, before, after, snapshots::GitFolders::PassOver,
                  [&](const std::string &name, const MaybeEntry &was, const MaybeEntry &is) {
                      if (is || !isKind(was, Kind::File))
                          return;
                      const bool isSame = was->hash == file.hash;
                      if (!isSame && (was->size > 2 * file.size || file.size > 2 * was->size ||
                                      ++compared > maxCompared))
                          return;
                      const QByteArrayList theirs = textOf(store, was).split('\n');
                      const auto shared = (lines & QSet<QByteArray>(theirs.begin(), theirs.end())).size() -
                                          1; // less the empty last one
                      if (const double share = isSame ? 2 : double(shared) / double(lines.size() - 1);
                          share >= best) {
                          best = share;
                          path = name;
                      }
                  });
    return path;
}

// Goes back through the versions of a file, and notes for each line the snapshot that added it.
class Tracer {
public:
    explicit Tracer(QList<BlamedLine> &lines) : m_lines(lines), m_places(lines.size())
    {
        std::iota(m_places.begin(), m_places.end(), 0);
    }

    void stepBack(const QByteArray &before, const QByteArray &after, const event::Snapshot &snapshot)
    {
        QList<qsizetype> earlier;
        qsizetype next = 0;
        const TextDiff diff = diffText(before, after, 0);
        for (const DiffHunk &hunk : diff.hunks) {
            for (const qsizetype start = hunk.newStart - (hunk.newCount > 0 ? 1 : 0); next < start; ++next)
                earlier.append(m_places[next]);
            for (const DiffLine &line : hunk.lines) {
                if (line.kind == DiffLine::Kind::Added)
                    noteAdded(m_places[next++], line.text, snapshot);
                else
                    earlier.append(m_broughtBack.contains(line.text) ? m_broughtBack.take(line.text)
                                                                     : untraced);
            }
        }
        m_places =
            diff.binary ? QList<qsizetype>(before.count('\n'), untraced) : earlier + m_places.mid(next);
    }

private:
    void noteAdded(qsizetype place, const QByteArray &text, const event::Snapshot &snapshot)
    {
        if (place != untraced && snapshot.cause == SnapshotCause::Restore)
            m_broughtBack.insert(text, place);
        else if (place != untraced && snapshot.cause == SnapshotCause::Call)
            m_lines[place] = {m_lines[place].text, snapshot.key, snapshot.call.value_or(QString())};
    }

    static constexpr qsizetype untraced = -1;
    QList<BlamedLine> &m_lines;
    QList<qsizetype> m_places; // for each line of the version in hand, which of the result it is
    QMultiHash<QByteArray, qsizetype> m_broughtBack; // until the change that had removed them
};

QList<BlamedLine> shownLines(const secrets::Screen &screen, const std::string &path, const QByteArray &text)
{
    const secrets::ScreenedDiff diff = secrets::screenedDiff(screen, path, {}, text);
    if (diff.exact.binary || !diff.withheld.isEmpty())
        throw Error{pathText(path) + (diff.exact.binary ? " is not text." : ": " + diff.withheld)};
    QList<BlamedLine> lines;
    for (const DiffLine &line : diff.shown.hunks.value(0).lines)
        lines.append({QString::fromUtf8(line.text).chopped(line.text.endsWith('\n') ? 1 : 0)});
    lines.resize(text.count('\n'));
    return lines;
}

QList<BlamedLine> trace(Store &store, const QList<event::Snapshot> &history, std::string path,
                        const secrets::Screen &screen)
{
    MaybeEntry entry = entryAt(store, storedRoot(store, history.last().root), path);
    if (!isKind(entry, Kind::File))
        throw Error{QString("The workspace has no file \"%1\" that snapshots hold.").arg(pathText(path)),
                    Error::Kind::NotFound};
    if (entry->size > maxBlamedBytes)
        throw Error{pathText(path) + " is larger than 8 MiB, so its lines are not traced."};
    QByteArray text = textOf(store, entry);
    QList<BlamedLine> lines = shownLines(screen, path, text);
    Tracer tracer(lines);
    for (qsizetype index = history.size() - 1; index > 0; --index) {
        const Hash before = storedRoot(store, history[index - 1].root);
        if (entry && !entryAt(store, before, path))
            path = earlierName(store, before, rootHash(history[index].root), path, *entry);
        const MaybeEntry later = std::exchange(entry, entryAt(store, before, path));
        if (entry && later && entry->hash == later->hash)
            continue;
        const QByteArray after = std::exchange(text, textOf(store, entry));
        tracer.stepBack(text, after, history[index]);
    }
    return lines;
}

} // namespace

Task<Result<QList<BlamedLine>>> blameFile(Session &session, QString path, QString root)
{
    auto history = co_await snapshotsOf(session);
    const Result<QString> newest = history && root.isEmpty() ? co_await presentRoot(session) : root;
    const auto screen = co_await session.workspace.finder.updateIfNear();
    if (!history || !newest || !screen)
        co_return fail(!history ? history.error() : !newest ? newest.error() : screen.error());
    if (root.isEmpty())
        history->append({.root = *newest, .cause = SnapshotCause::User});
    while (!history->isEmpty() && history->last().root != *newest)
        history->removeLast();
    if (history->isEmpty())
        co_return fail("That moment is not one of this thread's.", Error::Kind::NotFound);
    const std::string name =
        pathBytes(pathInWorkspace(path, session.workspace.sandbox.info().shownWorkspace()));
    co_return co_await snapshots::attemptOnWorker([&, folder = session.state.paths().snapshots()] {
        Store store(folder.toStdString());
        return trace(store, *history, name, *screen);
    });
}

} // namespace paddock
