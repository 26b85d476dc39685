#include "sandbox/drivers/Bundle.h"

#include "base/System.h"
#include "sandbox/drivers/HostPrograms.h"

#include <QCryptographicHash>
#include <QDateTime>
#include <QDir>
#include <QRegularExpression>
#include <QTemporaryDir>

namespace paddock {

namespace {

// From the name in the bundle to the file on this machine.
using Contents = QMap<QString, QString>;

void addLibraries(Contents &contents, const QString &lddOutput)
{
    static const QRegularExpression line(R"(^\s*(?:(\S+) => )?(/.*) \(0x)",
                                         QRegularExpression::MultilineOption);
    for (const QRegularExpressionMatch &match : line.globalMatch(lddOutput)) {
        const bool isLoader = match.captured(1).isEmpty() || match.captured(1).startsWith('/');
        contents[isLoader ? "ld.so" : match.captured(1)] = match.captured(2);
    }
}

QString nameFor(const Contents &contents)
{
    QCryptographicHash hash(QCryptographicHash::Sha256);
    for (const QString &path : contents) {
        const QFileInfo file(path);
        hash.addData(QString("%1 %2 %3\n")
                         .arg(path)
                         .arg(file.size())
                         .arg(file.lastModified().toMSecsSinceEpoch())
                         .toUtf8());
    }
    return hash.result().toHex().left(16);
}

Result<QString> stage(const QString &store, const Contents &contents)
{
    QString folder = store + '/' + nameFor(contents);
    if (QFileInfo::exists(folder))
        return folder;
    // A recent one may be in use by a Paddock that was started before an upgrade.
    const QDateTime longAgo = QDateTime::currentDateTime().addDays(-7);
    for (const QFileInfo &old : QDir(store).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot)) {
        if (old.lastModified() < longAgo)
            QDir(old.filePath()).removeRecursively();
    }
    QDir draft(folder + '.' + randomId());
    bool copied = draft.mkpath(".");
    for (const auto &[name, path] : contents.asKeyValueRange())
        copied = copied && QFile::copy(path, draft.filePath(name));
    // Another process may have got there first, which is as good.
    if (!copied || !QDir().rename(draft.path(), folder))
        draft.removeRecursively();
    if (!QFileInfo::exists(folder))
        return fail(
            QString("Cannot copy %1 to %2. Check that there is room.").arg(contents["paddock-guest"], store));
    return folder;
}

} // namespace

Bundle::Bundle(const QString &database)
    : m_scratch(database.isEmpty() ? std::make_unique<QTemporaryDir>() : nullptr),
      m_store(m_scratch ? m_scratch->path() : QFileInfo(database).absolutePath() + "/guest")
{
}

Bundle::~Bundle() = default;

Task<Result<QString>> Bundle::folder(Cancel cancel)
{
    if (QFileInfo::exists(m_folder))
        co_return std::as_const(m_folder);
    Contents contents{{"paddock-guest", programPath("paddock-guest")}};
    if (const QString ripgrep = findHostProgram("rg"); !ripgrep.isEmpty()) {
        contents["rg"] = ripgrep;
        // ldd fails on a static program, which needs nothing more.
        addLibraries(contents, (co_await runOnHost({"ldd", {ripgrep}}, cancel)).value_or(QByteArray()));
    }
    if (cancel.stop_requested())
        co_return cancelled();
    const Result<QString> staged = co_await onWorker([&] { return stage(m_store, contents); });
    m_folder = staged.value_or(QString());
    co_return staged;
}

} // namespace paddock
