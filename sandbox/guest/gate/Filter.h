#pragma once

#include "sandbox/guest/gate/Calls.h"

#include <linux/filter.h>

namespace paddock::guest {

// The seccomp filter on commands. It refuses the system calls that no build needs and that reach past the
// sandbox or deep into the kernel, and stops those that the gate makes in a command's place.
class Filter {
public:
    // Opening a file to read it is stopped too only when some files must not be read.
    explicit Filter(bool stopsReads);

    // Binds the calling thread, and all that it starts. Gives the descriptor on which stopped calls arrive.
    Descriptor install() const;
    Handler handlerFor(const seccomp_data &call) const;

private:
    void addArchitecture(uint32_t architecture, bool stopsReads);

    std::vector<sock_filter> m_program;
    std::map<std::pair<uint32_t, int>, Handler> m_handlers;
};

} // namespace paddock::guest
