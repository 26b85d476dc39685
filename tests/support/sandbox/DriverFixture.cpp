#include "tests/support/sandbox/DriverFixture.h"

#include "base/System.h"
#include "sandbox/drivers/HostCommand.h"

#include <QStandardPaths>
#include <QTcpServer>
#include <csignal>
#include <sys/prctl.h>
#include <unistd.h>

namespace paddock::test {

namespace {

// Podman's defaults fail where control groups are mixed or limits cannot be raised, as on many CI machines.
const QStringList podmanArguments{"--runtime=runc"};
const QStringList createArguments{"--ulimit=nofile=1024:1024", "--ulimit=nproc=1024:1024"};

QString missingAmong(const QStringList &programs)
{
    for (const QString &program : programs) {
        if (QStandardPaths::findExecutable(program).isEmpty())
            return program + " is not installed";
    }
    return {};
}

} // namespace

DriverFixture::DriverFixture(const QString &driver) : m_driver(driver)
{
    if (driver == "container") {
        importImage();
    } else if (driver == "ssh") {
        startSshd();
    } else if (driver == "kubernetes") {
        startCluster();
    } else if (driver == "custom") {
        const QString instance = m_folder.path() + "/$PADDOCK_INSTANCE";
        m_options = {{"create", "cp -r \"$PADDOCK_BUNDLE\" " + instance},
                     {"start", "echo Welcome; exec " + instance + "/paddock-guest"},
                     {"cleanup", "rm -rf " + instance}};
    } else if (driver == "vm") {
        m_skipReason = qEnvironmentVariableIsSet("PADDOCK_VM_KERNEL")
                           ? missingAmong({"qemu-system-x86_64", "busybox"})
                           : "set PADDOCK_VM_KERNEL to boot a virtual machine";
        const QString script =
            shellWords({qEnvironmentVariable("PADDOCK_SOURCE_DIR") + "/examples/drivers/qemu-vm"});
        m_options = {{"create", script + " create"},   {"start", script + " start"},
                     {"cleanup", script + " cleanup"}, {"isolating", true},
                     {"limitsNetwork", true},          {"timeoutSeconds", 600}};
    }
}

DriverFixture::~DriverFixture()
{
    if (!m_image.isEmpty())
        std::ignore = await(runOnHost({"podman", podmanArguments + QStringList{"rmi", "--force", m_image}}));
    if (m_sshd.state() != QProcess::NotRunning) {
        m_sshd.terminate();
        m_sshd.waitForFinished();
    }
    if (m_cluster.state() != QProcess::NotRunning) {
        m_cluster.closeWriteChannel();
        m_cluster.waitForFinished(-1);
    }
}

void DriverFixture::startCluster()
{
    const QString peers = qEnvironmentVariable("PADDOCK_PEERS");
    if (peers.isEmpty()) {
        m_skipReason = "run ./dev peers to install a cluster";
        return;
    }
    m_cluster.setProcessChannelMode(QProcess::ForwardedErrorChannel);
    m_cluster.start("/usr/bin/python3", {qEnvironmentVariable("PADDOCK_SOURCE_DIR") + "/tools/cluster.py",
                                         "hold", peers + "/../cluster", m_folder.path()});
    while (!m_cluster.canReadLine()) {
        if (!m_cluster.waitForReadyRead(-1))
            abortTest("The cluster did not start.", std::source_location::current());
    }
    if (const QString said = m_cluster.readLine().trimmed(); said != "ready") {
        m_skipReason = said;
        return;
    }
    m_searchPath.emplace("PATH", m_folder.path("bin") + ':' + qEnvironmentVariable("PATH"));
    onCluster("kubectl label namespace default pod-security.kubernetes.io/enforce=restricted");
    m_options = {{"image", "localhost/busybox:1"}};
}

QString DriverFixture::onCluster(const QString &command) const
{
    return runShell(m_folder.path(), command).trimmed();
}

void DriverFixture::importImage()
{
    m_skipReason = missingAmong({"podman", "runc", "busybox"});
    if (!m_skipReason.isEmpty())
        return;
    const QString image = "localhost/paddock-test-" + randomId();
    runShell(m_folder.path(),
             "mkdir -p image/bin && cp \"$(command -v busybox)\" image/bin && cd image/bin && "
             "for name in $(./busybox --list); do [ -e $name ] || ln -s busybox $name; done && "
             "tar --owner=0 --group=0 -cf ../../image.tar -C .. .");
    const auto imported =
        await(runOnHost({"podman", podmanArguments + QStringList{"import", "--change=ENV FROM_IMAGE=yes",
                                                                 m_folder.path("image.tar"), image}}));
    if (!imported) {
        m_skipReason = "Podman does not work here: " + imported.error().message;
        return;
    }
    m_image = image;
    m_options = {{"engine", "podman"},
                 {"image", m_image},
                 {"engineArguments", QJsonArray::fromStringList(podmanArguments)},
                 {"arguments", QJsonArray::fromStringList(createArguments)}};
}

void DriverFixture::startSshd()
{
    m_skipReason = missingAmong({"/usr/sbin/sshd", "ssh", "ssh-keygen"});
    if (!m_skipReason.isEmpty())
        return;
    QTcpServer portFinder;
    portFinder.listen(QHostAddress::LocalHost);
    const QString port = QString::number(portFinder.serverPort());
    portFinder.close();

    runShell(m_folder.path(), "for key in host user; do ssh-keygen -q -t ed25519 -N '' -f $key; done");
    m_folder.write("known_hosts", "box " + m_folder.read("host.pub"));
    m_folder.write("sshd_config",
                   QString("ListenAddress 127.0.0.1:%1\nHostKey %2/host\nAuthorizedKeysFile %2/user.pub\n"
                           "PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\n"
                           "KexAlgorithms curve25519-sha256\nSetEnv HOME=%2\n")
                       .arg(port, m_folder.path())
                       .toUtf8());
    m_folder.write("ssh_config",
                   QString("Host box\nHostName 127.0.0.1\nPort %1\nHostKeyAlias box\nIdentityFile %2/user\n"
                           "IdentitiesOnly yes\nIdentityAgent none\nUserKnownHostsFile %2/known_hosts\n")
                       .arg(port, m_folder.path())
                       .toUtf8());
    // Run by root, sshd insists on this folder, which its service would have made.
    if (geteuid() == 0)
        QDir().mkpath("/run/sshd");
    m_sshd.setStandardErrorFile(m_folder.path("log"));
    m_sshd.setChildProcessModifier([] { prctl(PR_SET_PDEATHSIG, SIGTERM); });
    m_sshd.start("/usr/sbin/sshd", {"-D", "-e", "-f", m_folder.path("sshd_config")});
    waitUntil(
        [&] { return m_folder.read("log").contains("listening") || m_sshd.state() == QProcess::NotRunning; });
    if (m_sshd.state() == QProcess::NotRunning)
        abortTest("sshd: " + m_folder.read("log"), std::source_location::current());
    m_options = {{"host", "box"},
                 {"arguments", QJsonArray{"-F", m_folder.path("ssh_config")}},
                 {"folder", m_folder.path("remote")}};
}

QJsonObject DriverFixture::config() const
{
    return {{"driver", m_driver}, {"drivers", QJsonObject{{m_driver, m_options}}}};
}

SandboxSpec DriverFixture::spec(const QString &workspace) const
{
    return {.driver = m_driver,
            .options = m_options,
            .workspace = workspace,
            .home = m_folder.path("private-home")};
}

SandboxSpec DriverFixture::specWithHostPrograms(const QString &workspace) const
{
    SandboxSpec made = spec(workspace);
    QStringList arguments = createArguments;
    for (const QString folder : {"/usr", "/lib", "/lib32", "/lib64", "/etc/alternatives"}) {
        if (QFileInfo::exists(folder))
            arguments << QString("--volume=%1:%1:ro").arg(folder);
    }
    if (m_driver == "container")
        made.options["arguments"] = QJsonArray::fromStringList(arguments);
    return made;
}

QString DriverFixture::podman(const QStringList &arguments) const
{
    return must(runOnHost({"podman", podmanArguments + arguments})).trimmed();
}

QStringList DriverFixture::containers() const
{
    return podman({"ps", "--all", "--filter=ancestor=" + m_image, "--format={{.Names}}"})
        .split('\n', Qt::SkipEmptyParts);
}

QStringList DriverFixture::instances() const
{
    return QDir(m_folder.path()).entryList({"paddock-*"}, QDir::Dirs);
}

ProcessOutput inside(const std::shared_ptr<Sandbox> &sandbox, const QString &command,
                     std::source_location where)
{
    return must(sandbox->run({.shellText = command}), where);
}

} // namespace paddock::test
