#pragma once

#include <string>

namespace paddock::layout {

// Keeps in `file` a copy of /etc/passwd in which this user's home is the given one: Java, ssh and others go
// by the account, and not by HOME. False when it cannot be written.
bool saveAccounts(const std::string &file, const std::string &home);

} // namespace paddock::layout
