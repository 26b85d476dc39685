#include "sandbox/guest/FrozenFiles.h"

namespace paddock::guest {

void FrozenFiles::set(const Strings &relativePaths)
{
    const std::scoped_lock lock(m_mutex);
    m_frozen = {relativePaths.begin(), relativePaths.end()};
}

std::string FrozenFiles::why(const std::string &path)
{
    const std::scoped_lock lock(m_mutex);
    if (m_frozen.empty() || !isWithin(path, m_workspace))
        return {};
    const std::string name = below(path, m_workspace);
    auto found = m_frozen.lower_bound(name + '/');
    if (found != m_frozen.end() && !found->starts_with(name + '/'))
        found = m_frozen.end();
    for (std::string above = name; found == m_frozen.end() && !above.empty(); above = layout::parentOf(above))
        found = m_frozen.find(above);
    if (found == m_frozen.end())
        return {};
    return *found +
           " is read-only because it is too large or unreadable for snapshots, so a change could not be "
           "undone. The user can allow it with the rule Write(" +
           *found + ").";
}

} // namespace paddock::guest
