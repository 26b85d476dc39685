#pragma once

#include "base/Database.h"

namespace paddock {

// Brings the database to the current version, in one transaction. One from a newer Paddock is refused.
Result<> migrate(Database &database);

} // namespace paddock
