#pragma once

#include "sandbox/drivers/HostCommand.h"

class QTemporaryDir;

namespace paddock {

// A folder with all that must be brought into a foreign Linux system: `paddock-guest`, and `rg` with its
// loader (`ld.so`) and libraries. Its name changes when any of them does.
class Bundle {
public:
    // It is kept beside the database; without one, for as long as this object lives.
    explicit Bundle(const QString &database);
    ~Bundle();

    Task<Result<QString>> folder(Cancel cancel);

private:
    std::unique_ptr<QTemporaryDir> m_scratch;
    QString m_store;
    QString m_folder;
};

} // namespace paddock
