#include "sandbox/guest/Ledger.h"

#include "sandbox/guest/Loop.h"
#include "sandbox/layout/Repository.h"

namespace paddock::guest {

namespace {

constexpr size_t maxChangedBytes = 8 << 20;

} // namespace

void Ledger::noteChanged(const std::string &path)
{
    const bool isOutside = !m_outsideGit.empty() && isWithin(path, m_outsideGit);
    if (!m_seesAll || (!isOutside && !isWithin(path, m_workspace)))
        return;
    const std::string name =
        isOutside ? joined(layout::outsideGitName, below(path, m_outsideGit)) : below(path, m_workspace);
    const std::scoped_lock lock(m_mutex);
    if (m_changedBytes > maxChangedBytes)
        m_hasUnknown = true;
    else if (m_changed.insert(name).second)
        m_changedBytes += name.size();
}

void Ledger::report()
{
    std::unique_lock lock(m_mutex);
    if (m_changed.empty() && !m_hasUnknown)
        return;
    const wire::Written written{{m_changed.begin(), m_changed.end()}, std::exchange(m_hasUnknown, false)};
    m_changed.clear();
    m_changedBytes = 0;
    lock.unlock();
    send(wire::Type::Written, 0, wire::encode(written));
}

void Ledger::freeze(const wire::Strings &relativePaths)
{
    const std::scoped_lock lock(m_mutex);
    m_frozen = {relativePaths.begin(), relativePaths.end()};
}

std::string Ledger::whyFrozen(const std::string &path)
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
