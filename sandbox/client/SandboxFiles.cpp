#include "sandbox/client/SandboxPrivate.h"
#include "sandbox/drivers/WireText.h"

#include "sandbox/layout/HostPaths.h"
#include "sandbox/snapshots/scan/Tree.h"
#include <sys/stat.h>

#include <QTimer>

namespace paddock {

namespace {

static_assert(Sandbox::maxTransferBytes == wire::maxTransferBytes);

FileEntry entryFrom(const wire::Entry &entry)
{
    const FileType type = S_ISREG(entry.mode)   ? FileType::File
                          : S_ISDIR(entry.mode) ? FileType::Folder
                          : S_ISLNK(entry.mode) ? FileType::Symlink
                                                : FileType::Other;
    return {QString::fromStdString(entry.path), type, entry.size, static_cast<int>(entry.mode & 07777),
            entry.modifiedAt};
}

FileBytes bytesFrom(const wire::Read::Reply &reply)
{
    return {QByteArray::fromStdString(reply.bytes), reply.size};
}

} // namespace

Task<Result<FileEntry>> Sandbox::stat(QString path)
{
    co_return (co_await d->holderOf(path).call(wire::Stat{path.toStdString()})).map(entryFrom);
}

Task<Result<FileBytes>> Sandbox::read(QString path, qint64 offset, qint64 maxBytes)
{
    co_return (co_await d->holderOf(path).call(wire::Read{path.toStdString(), offset, maxBytes}))
        .map(bytesFrom);
}

Task<Result<FileBytes>> Sandbox::readToReplace(QString path, qint64 maxBytes)
{
    co_return (co_await d->holderOf(path).call(wire::Read{path.toStdString(), 0, maxBytes, true}))
        .map(bytesFrom);
}

Task<Result<FileLines>> Sandbox::readLines(QString path, qint64 startLine, qint64 endLine, qint64 maxBytes)
{
    const wire::ReadLines request{path.toStdString(), startLine, endLine, maxBytes};
    co_return (co_await d->holderOf(path).call(request)).map([](const wire::ReadLines::Reply &page) {
        return FileLines{QByteArray::fromStdString(page.bytes),
                         QByteArray::fromStdString(page.head),
                         page.endLine,
                         page.lineCut,
                         page.totalLines,
                         page.size,
                         QByteArray::fromStdString(page.version).toHex()};
    });
}

Task<Result<WrittenFile>> Sandbox::write(QString path, QByteArray bytes, QString approved)
{
    if (bytes.size() > maxTransferBytes)
        co_return fail(QString("Cannot write %1: one write takes at most 64 MiB.").arg(path));
    co_return (co_await d->holderOf(path).call(
                   wire::Write{path.toStdString(), bytes.toStdString(), approved.toStdString()}))
        .map([](const wire::Write::Reply &file) {
            return WrittenFile{file.size, file.lines, QByteArray::fromStdString(file.sha256).toHex(),
                               file.created};
        });
}

Task<Result<Listing>> Sandbox::list(QString path, ListOptions options)
{
    const wire::List request{path.toStdString(), options.depth, options.includeHidden, options.maxEntries,
                             toWire(options.unopened)};
    co_return (co_await d->holderOf(path).call(request)).map([](const wire::List::Reply &reply) {
        Listing listing{.truncated = reply.truncated};
        for (const wire::Entry &entry : reply.entries)
            listing.entries.append(entryFrom(entry));
        return listing;
    });
}

Task<wire::Written::Reply> Sandbox::takeWritten(bool haltsCommands)
{
    const auto self = shared_from_this();
    if (!d->seesAllWrites || d->runId.isEmpty())
        co_return {};
    const bool followsMapped = d->witness.hadCommands && !haltsCommands;
    const bool goesOn = followsMapped || d->link->hasEndpoints();
    const Private::Witness was = std::exchange(
        d->witness, {.wasAsked = true, .mayHaveNews = goesOn, .hadDaemons = goesOn && !d->daemons.empty()});
    const Deferred<Link::Answer> answered = d->link->request(
        wire::Written::type, d->link->nextId(), wire::encode(wire::Written{followsMapped, haltsCommands}));
    if (!was.mayHaveNews)
        co_return {.isWhole = was.wasAsked};
    QTimer patience;
    patience.callOnTimeout([&] { answered.resolve({}); });
    if (haltsCommands) // a guest that hangs must not hold up its own end
        patience.start(std::chrono::seconds(2));
    auto reply =
        wire::decode<wire::Written::Reply>((co_await answered).value_or("")).value_or(wire::Written::Reply());
    reply.isWhole &= was.wasAsked;
    // The warden's putting back is no edit, and an editor's `git status` rewrites an index of any size.
    for (wire::Written::File &file : reply.files) {
        if ((was.wardenActed || file.isDisputed) &&
            std::ranges::any_of(layout::split(file.path, '/'), scan::isGitName))
            file = {file.path, file.call, file.wasOnlyOpen, false, {}, file.origin};
    }
    co_return reply;
}

bool Sandbox::namesWriters() const
{
    return d->seesAllWrites && !d->offload;
}

bool Sandbox::mayHaveBackgroundWrites() const
{
    return namesWriters() && !d->runId.isEmpty() && d->witness.hadDaemons;
}

void Sandbox::freeze(wire::Strings paths)
{
    if (std::exchange(d->frozen, paths) != paths && !d->runId.isEmpty())
        d->link->send(wire::Type::Freeze, 0, wire::encode(paths));
}

Task<Result<wire::Collect::Reply>> Sandbox::collect(wire::Collect request)
{
    return d->call(std::move(request));
}

} // namespace paddock
