#pragma once

#include "ui/settings/Entries.h"

namespace paddock {

EntryKind agentEntries();
EntryKind mcpServerEntries();
EntryKind customToolEntries();
EntryKind contextEntries();
EntryKind credentialEntries();

} // namespace paddock
