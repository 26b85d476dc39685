#include "sandbox/guest/Collector.h"

#include "sandbox/layout/PathPatterns.h"
#include "sandbox/layout/Walk.h"

#include <dirent.h>
#include <fcntl.h>

namespace paddock::guest {

wire::Collect::Reply Collector::serve(const wire::Collect &request)
{
    const layout::PathPatterns patterns(request.patterns);
    wire::Collect::Reply files;
    layout::walk(*m_roots.locate("").open(O_PATH, "search"), [&](const layout::WalkedName &entry) {
        const std::string path = joined(m_roots.workspace(), entry.path);
        if (entry.type == DT_REG && patterns.covers(path))
            files.push_back({entry.path, layout::smallFile(path)});
        return !m_roots.isHidden(path);
    });
    return files;
}

} // namespace paddock::guest
