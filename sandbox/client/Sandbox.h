#pragma once

#include "sandbox/SandboxSpec.h"
#include "sandbox/client/Channel.h"
#include "sandbox/client/Files.h"
#include "sandbox/client/Process.h"
#include "sandbox/protocol/Collect.h"
#include "sandbox/protocol/Guarding.h"
#include "sandbox/protocol/Written.h"

namespace paddock {

// The host's handle on one sandbox. Use it from the thread that made it.
//
// Every operation starts the guest when it is not running, so a guest that dies or sends rubbish costs
// only the calls in flight. Paths are written as a model would: relative to the workspace, or absolute
// inside the workspace, the private /tmp, a skill root or a mount. A missing file is Error::Kind::NotFound.
class Sandbox : public QObject, public std::enable_shared_from_this<Sandbox> {
    Q_OBJECT

public:
    static constexpr qint64 maxTransferBytes = 64LL << 20; // of one read or write

    static std::shared_ptr<Sandbox> create(SandboxSpec spec);
    ~Sandbox() override;

    const SandboxSpec &spec() const;
    SandboxInfo info() const;
    // Differs for each start of the guest, whose daemons and /tmp end with it. Empty when not running.
    QString runId() const;

    Task<Result<>> start();
    // Ends the guest with all its processes, and removes a container or custom instance.
    // Operations then fail until the next start().
    Task<> stop();

    // Cancelling stops the process, which then ends with Reason::Stopped. The sink may get its first
    // bytes before this resolves.
    Task<Result<std::shared_ptr<Process>>> spawn(ProcessSpec command, OutputSink sink, Cancel cancel = {});
    Task<Result<ProcessOutput>> run(ProcessSpec command, Cancel cancel = {});
    // Runs `rg OPTIONS -- PATH` in the workspace, on every driver. Give the pattern with --regexp.
    // Paths in its output are relative to the workspace when they lie in it. Stop it when you have enough.
    Task<Result<std::shared_ptr<Process>>> ripgrep(QStringList options, QString path, OutputSink sink,
                                                   Cancel cancel = {});

    // Oldest first, with the most recent of those that have ended.
    QList<Daemon> daemons() const;
    Result<DaemonLog> daemonLog(const QString &id, qint64 from = 0) const;
    Result<> writeToDaemon(const QString &id, const QByteArray &input);
    Task<Result<>> stopDaemon(QString id); // resolves when all its processes are gone
    // Workspace files, as relative paths, that a live process has mapped writable. Free when none runs.
    Task<Result<QByteArrayList>> mappedFiles();
    // What commands and tools have changed in the workspace since this was last asked. Ask for mappedFiles()
    // before a scan, and for this after it. It starts no guest.
    Task<wire::Written::Reply> takeWritten(bool haltsCommands = false);
    // Whether that also says which call's process made each change.
    bool namesWriters() const;
    bool mayHaveBackgroundWrites() const;
    // These files of the workspace, and the folders above them, can be neither changed nor moved.
    void freeze(wire::Strings paths);

    Task<Result<FileEntry>> stat(QString path); // follows symlinks
    Task<Result<FileBytes>> read(QString path, qint64 offset = 0, qint64 maxBytes = maxTransferBytes);
    // Also a file that is unreadable, whose encoding a write should keep. Show nothing of that one.
    Task<Result<FileBytes>> readToReplace(QString path, qint64 maxBytes);
    // Whole lines from startLine to endLine (from 1, inclusive; 0 for the last), as many as fit in maxBytes.
    Task<Result<FileLines>> readLines(QString path, qint64 startLine, qint64 endLine, qint64 maxBytes);
    // Atomic, but for a file with several names. Keeps its mode, attributes and holes, writes through a
    // symlink, and makes missing folders. A guarded file is refused unless it is the `approved` one.
    Task<Result<WrittenFile>> write(QString path, QByteArray bytes, QString approved = {});
    Task<Result<Listing>> list(QString path, ListOptions options = {});
    // For finding secrets: this also reads what SandboxSpec::unreadable covers.
    Task<Result<wire::Collect::Reply>> collect(wire::Collect request);
    // Replaces the set of folders that foldersChanged() reports on. It lasts across restarts.
    void watchFolders(const QStringList &folders);

    // Nothing for an ordinary file.
    Task<Result<std::optional<GuardedFile>>> guardOf(QString path);
    // The changes to guarded files that commands have wanted since this was last asked. Ask when a command
    // has ended: that is also when their commits are checked. Free unless there has been a guardedChange().
    Task<Result<wire::Held>> takeHeld();
    // Makes those changes, which a person has approved. They may be from an earlier sandbox.
    Task<Result<>> release(wire::Held held);

    Task<Result<std::shared_ptr<Channel>>> connectToPort(int port); // on the sandbox's loopback
    // Gives a port there, and from now on hands each connection to it to this handler. It ends with the
    // guest.
    Task<Result<int>> listen(std::function<void(std::shared_ptr<Channel>)> handler);
    Task<Result<std::shared_ptr<Channel>>> openScanService();
    // Under Network::Ask, gets each connection that a command makes to the port in its HTTP(S)_PROXY.
    void setProxyHandler(std::function<void(std::shared_ptr<Channel>)> handler);

signals:
    void runChanged();    // the guest started or ended
    void guardedChange(); // a command has gone at a guarded file or a repository
    void daemonsChanged();
    void daemonOutput(const QString &id);            // daemonLog() has more
    void foldersChanged(const QStringList &folders); // as they were given to watchFolders()

private:
    explicit Sandbox(SandboxSpec spec);

    struct Private;
    std::unique_ptr<Private> d;
};

} // namespace paddock
