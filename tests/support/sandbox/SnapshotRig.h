#pragma once

#include "sandbox/snapshots/RestorePlan.h"
#include "sandbox/snapshots/Workspace.h"
#include "tests/support/sandbox/Check.h"

#include <thread>

namespace paddock::test {

// A folder, a store, and a scanner between them: in this process, or behind a socket as in a guest.
class SnapshotRig {
public:
    explicit SnapshotRig(scan::Rules rules = {}, bool remote = false);
    ~SnapshotRig();

    Folder data;
    Folder folder;

    std::string storePath() const { return data.path("store").toStdString(); }
    qint64 storedBytes() const;
    snapshots::Workspace &workspace() { return *m_workspace; }
    void reopen(); // as a new process would

    scan::Scanned scan(const scan::ScanRequest &request = {});
    snapshots::Hash scanFromScratch() const;
    snapshots::RestorePlan restore(const snapshots::Hash &target, const snapshots::RestoreScope &scope = {});
    void moveTo(const snapshots::Hash &result);

private:
    void disconnect();

    scan::Rules m_rules;
    bool m_remote;
    std::unique_ptr<snapshots::Workspace> m_workspace;
    scan::Descriptor m_socket;
    std::jthread m_service;
};

} // namespace paddock::test
