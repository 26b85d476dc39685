#pragma once

#include "sandbox/guest/Roots.h"
#include "sandbox/protocol/Collect.h"

namespace paddock::guest {

// Finds and reads the files in which the host looks for secrets. It blocks, and any thread may call it.
class Collector {
public:
    explicit Collector(const Roots &roots) : m_roots(roots) {}

    wire::Collect::Reply serve(const wire::Collect &request);

private:
    const Roots &m_roots;
};

} // namespace paddock::guest
