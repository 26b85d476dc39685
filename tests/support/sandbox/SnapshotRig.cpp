#include "tests/support/sandbox/SnapshotRig.h"

#include "sandbox/snapshots/scan/LocalSite.h"
#include "sandbox/snapshots/scan/ScanService.h"
#include "sandbox/snapshots/scan/Wire.h"

#include <csignal>
#include <filesystem>
#include <sys/socket.h>

namespace paddock::test {

using namespace snapshots;

SnapshotRig::SnapshotRig(scan::Rules rules, bool remote) : m_rules(std::move(rules)), m_remote(remote)
{
    std::signal(SIGPIPE, SIG_IGN); // as the guest does
    reopen();
}

SnapshotRig::~SnapshotRig()
{
    disconnect();
    std::filesystem::remove_all(folder.path().toStdString()); // Qt cannot name what is not UTF-8
}

void SnapshotRig::disconnect()
{
    m_workspace.reset();
    m_socket = scan::Descriptor();
    m_service = {};
}

void SnapshotRig::reopen()
{
    if (m_workspace)
        m_workspace->saveCache();
    disconnect();
    const std::string path = folder.path().toStdString();
    std::array<int, 2> ends{};
    if (m_remote && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) {
        m_socket = scan::Descriptor(ends[0]);
        m_service =
            std::jthread([path, end = scan::Descriptor(ends[1])] { scan::serveWorkspace(path, *end); });
    }
    m_workspace = std::make_unique<Workspace>(m_remote ? scan::remoteSite(scan::socketStream(*m_socket))
                                                       : scan::localSite(path),
                                              m_rules, data.path("cache").toStdString());
}

qint64 SnapshotRig::storedBytes() const
{
    qint64 bytes = 0;
    for (const QFileInfo &pack : QDir(data.path("store")).entryInfoList({"*.pack"}))
        bytes += pack.size();
    return bytes;
}

scan::Scanned SnapshotRig::scan(const scan::ScanRequest &request)
{
    Store store(storePath());
    return m_workspace->scan(store, request);
}

Hash SnapshotRig::scanFromScratch() const
{
    struct Hashing : scan::ScanSink {
        Hash put(std::string_view bytes) override { return scan::hashOf(bytes); }
        void progress(uint64_t) override {}
    } sink;
    scan::Rules rules = m_rules;
    rules.maxWatches = 0;
    const auto site = scan::localSite(folder.path().toStdString());
    site->reset(rules, {});
    return site->scan({}, sink).root;
}

RestorePlan SnapshotRig::restore(const Hash &target, const RestoreScope &scope)
{
    Store store(storePath());
    const RestorePlan plan = planRestore(store, scan({.full = true}).root, target, scope);
    store.commit();
    moveTo(plan.result);
    return plan;
}

void SnapshotRig::moveTo(const Hash &result)
{
    Store store(storePath());
    m_workspace->commit(m_workspace->stage(store, scan().root, result));
}

} // namespace paddock::test
