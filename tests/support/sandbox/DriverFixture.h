#pragma once

#include "sandbox/client/Sandbox.h"
#include "tests/support/sandbox/Check.h"
#include "tests/support/sandbox/FolderDump.h"
#include "tests/support/sandbox/TemporaryVariable.h"

#include <QProcess>

namespace paddock::test {

// Sets up the real thing behind a driver, and takes it down again:
//   container  Podman, with an image made from busybox: it has neither bash nor ripgrep
//   ssh        an sshd on loopback with throw-away keys, so the "remote" workspace is a local folder
//   custom     a custom driver that runs a copy of the guest on this machine
//   kubernetes a real cluster from tools/cluster.py, which enforces the `restricted` level, with a busybox
//   image vm         examples/drivers/qemu-vm, when PADDOCK_VM_KERNEL names a kernel
// Other drivers need nothing.
class DriverFixture {
public:
    explicit DriverFixture(const QString &driver);
    ~DriverFixture();

    const QString &skipReason() const { return m_skipReason; } // empty when it is ready
    const QJsonObject &options() const { return m_options; }
    QJsonObject config() const; // the keys `driver` and `drivers` of a configuration file
    SandboxSpec spec(const QString &workspace) const;
    // A container then has this machine's git, Python and compilers too.
    SandboxSpec specWithHostPrograms(const QString &workspace) const;

    // For container: runs Podman, and lists the containers of this fixture's image, running or not.
    QString podman(const QStringList &arguments) const;
    QStringList containers() const;
    // For custom: the instances that exist.
    QStringList instances() const;

    // For kubernetes: runs a shell command in which `kubectl` and `on-node` work.
    QString onCluster(const QString &command) const;

private:
    void startCluster();
    void importImage();
    void startSshd();

    QString m_driver;
    Folder m_folder;
    QString m_skipReason;
    QJsonObject m_options;
    QString m_image;
    QProcess m_sshd;
    QProcess m_cluster;
    std::optional<TemporaryVariable> m_searchPath;
};

// Runs a shell command in the sandbox. It must start.
ProcessOutput inside(const std::shared_ptr<Sandbox> &sandbox, const QString &command,
                     std::source_location where = std::source_location::current());

} // namespace paddock::test
