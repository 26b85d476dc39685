#pragma once

#include "base/Async.h"
#include "core/config/Paths.h"
#include "core/config/Settings.h"
#include "sandbox/SandboxSpec.h"

namespace paddock {

// The machine on which a workspace's files are, and how it is copied there. By itself, this machine.
// A `copy` is a private workspace's folder here, which stays empty when its files are elsewhere.
class WorkspaceSite {
public:
    virtual ~WorkspaceSite() = default;

    virtual QString key() const { return {}; } // tells machines apart
    bool isLocal() const { return key().isEmpty(); }
    virtual QString shown(const QString &folder) const { return folder; }
    // For a guest that scans the folder. Without one, a remote folder is scanned in the thread's sandbox.
    virtual std::optional<SandboxSpec> scanner(const QString & /*folder*/) const { return std::nullopt; }

    // The files may end with an instance, which Paddock makes anew after a pause or a loss.
    virtual bool mayLoseFiles() const { return false; }
    virtual Result<> checkCanCopy() const { return {}; }
    // Gives the folder there. `origin` is the one that its changes go home to.
    virtual Task<Result<QString>> makeCopy(QString copy, QString /*origin*/) const { co_return copy; }
    virtual Task<Result<>> removeCopy(QString /*copy*/) const { co_return success(); }
    // Makes a sandbox work in another folder there.
    virtual void redirect(SandboxSpec &spec, const QString &folder) const { spec.workspace = folder; }
};

// Which folder, and what its snapshots hold.
struct Place {
    QString folder;
    std::shared_ptr<const WorkspaceSite> site = std::make_shared<WorkspaceSite>();
    QJsonObject config;

    static Place of(const SandboxSpec &spec, const SandboxInfo &info);
    static Place ofCopy(const QString &copy);
    Place beside(const QString &other) const { return {other, site, config}; }
    QString shown() const { return site->shown(folder); }
};

bool isPrivateWorkspace(const Paths &paths, const QString &workspace);
// Points the driver at a private workspace's folder on its machine, and gives the origin there.
Result<QString> locateCopy(SandboxSpec &spec, const Settings &settings, const Paths &paths);

} // namespace paddock
