#pragma once

#include "core/config/Grants.h"
#include "core/workspace/Credentials.h"
#include "core/workspace/HostAccount.h"
#include "sandbox/SandboxSpec.h"
#include "sandbox/lifecycle/Leases.h"

#include <QObject>

namespace paddock {

class Workbench;

// What the window shows of a thread's sandbox.
struct SandboxState {
    Settings settings;
    SandboxInfo info;
    Limits limits;
    QStringList drivers;
    QStringList skillFolders;
    QList<Credential> credentials; // all that are configured
    QList<Grant> remembered;
    Lease lease;
    bool running = false;
    bool outdated = false;
    bool inUse = false;
    qint64 daemons = 0;
};

// Follows the current thread's sandbox, and changes its grants.
class SandboxControl : public QObject {
    Q_OBJECT

public:
    explicit SandboxControl(Workbench &workbench);

    // Absent for a thread without a workspace.
    const std::optional<SandboxState> &state() const { return m_state; }
    const QMultiMap<QString, QString> &toolchains() const { return m_toolchains; }

    // The options have the keys of Settings. Asks first when the change has a `risk`, or when the restart
    // would end background processes.
    void change(const QJsonObject &options, const QString &risk = {}, const std::function<void()> &then = {});
    void grantMounts(const QList<Mount> &mounts, bool forProject = false);
    // The thread's network, hosts and mounts become the project's.
    void remember();
    void forget(const Grant &grant);

signals:
    void changed();

private:
    void fetch();
    void apply(const QString &thread, const QJsonObject &options);

    Workbench &m_workbench;
    std::optional<SandboxState> m_state;
    QMultiMap<QString, QString> m_toolchains;
};

} // namespace paddock
