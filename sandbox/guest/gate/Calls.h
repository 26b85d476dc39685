#pragma once

#include "sandbox/guest/gate/SocketCalls.h"

namespace paddock::guest {

struct Services {
    FileCalls &files;
    SocketCalls &sockets;
};

// Takes one system call's arguments apart, and has it carried out.
using Handler = Outcome (*)(Services services, const Caller &caller);

// Null for a call that the gate leaves alone. `isNative` is false for a 32-bit program's.
Handler handlerFor(std::string_view call, bool isNative);

} // namespace paddock::guest
