#pragma once

#include "sandbox/guest/Posix.h"

#include <sys/types.h>

namespace paddock::guest {

// One command, ready to start.
struct Launch {
    Strings arguments;
    Strings environment;
    Descriptor folder;
    Descriptor input;
    Descriptor output;
    Descriptor errors;
    bool terminal = false; // `input` is a pseudo-terminal, and becomes the controlling one
    int64_t fileBytes = 0;
    int64_t processes = 0;
    mode_t creationMask = 0;
};

// What a supervisor tells the guest, one to a packet.
struct Report {
    enum class Kind : uint8_t { Started, ShellEnded, AllEnded };

    Kind kind = Kind::Started;
    int value = 0; // errno or 0 for Started; the wait status for ShellEnded
    bool lingers = false;
};

// Forks the process that starts one command and adopts all its orphans, which is how they are told from
// another command's. It lives until the last has ended, and kills them when the other end of `reports`
// closes.
pid_t startSupervisor(const Launch &launch, const Descriptor &reports);

} // namespace paddock::guest
