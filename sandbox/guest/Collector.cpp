#include "sandbox/guest/Collector.h"

#include "sandbox/layout/Collection.h"

namespace paddock::guest {

wire::Collect::Reply Collector::serve(const wire::Collect &request)
{
    return layout::collect(m_roots.workspace(), m_roots.hidden(), request);
}

} // namespace paddock::guest
