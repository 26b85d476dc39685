#pragma once

#include "sandbox/drivers/HostCommand.h"

namespace paddock {

struct InstanceRecipe {
    HostCommand create;
    HostCommand reset; // ends what still runs in an instance that is used again
    HostCommand remove;
    std::chrono::seconds patience{120};
};

// A container or custom instance. Its row is written before it is made and deleted after it is removed,
// so no crash can leave one that nothing knows of. With no database, nothing is recorded.
class Instance {
public:
    Instance(QString database, QString owner, QString driver);

    const QString &name() const { return m_name; }

    // Makes the instance, unless this object or a dead holder has one of the same owner and settings.
    // True when it was there before. A command with no program is left out.
    Task<Result<bool>> obtain(QString settings, std::function<InstanceRecipe(const QString &name)> recipeFor,
                              Cancel cancel);
    Task<> remove();

private:
    Task<Result<>> create(InstanceRecipe recipe, Cancel cancel);

    const QString m_database;
    const QString m_owner;
    const QString m_driver;
    QString m_name;
    QString m_fingerprint;
    HostCommand m_remove;
};

// Removes the containers and custom instances whose holder has died, and says how many there were.
// A sandbox does this by itself when it makes an instance, after taking over its own owner's.
Task<Result<int>> removeOrphanInstances(QString database);

} // namespace paddock
