#include "sandbox/warden/Memory.h"

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"
#include "sandbox/snapshots/scan/Encoding.h"

#include <array>
#include <fcntl.h>
#include <unistd.h>

namespace paddock::warden {

namespace {

std::string seenFact(const std::string &path, const Content &content, bool asProgram)
{
    std::string fact = "seen ";
    for (const unsigned char byte :
         scan::hashOf(wire::encode(Content{content.kind, asProgram, content.bytes}) + path))
        fact.append({static_cast<char>('a' + byte / 16), static_cast<char>('a' + byte % 16)});
    return fact;
}

std::string wordFor(Memory::Source source)
{
    return std::array{"made ", "fetched ", "shown "}[static_cast<size_t>(source)];
}

std::string suspectFact(const Version &version, Memory::Source source)
{
    return wordFor(source) + version.mode + ' ' + version.id + ' ' + version.name;
}

} // namespace

Memory::Memory(std::string file) : m_file(std::move(file))
{
    catchUp();
}

// Each fact stands between two NULs, so one that was cut short spoils no other.
void Memory::catchUp()
{
    const layout::Descriptor file(open(m_file.c_str(), O_RDONLY | O_CLOEXEC));
    const off_t size = lseek(*file, 0, SEEK_END);
    if (std::cmp_less_equal(size, m_bytesRead))
        return;
    std::string added = layout::readAt(*file, m_bytesRead, size - m_bytesRead).value_or("");
    added.resize(added.rfind('\0') + 1);
    m_bytesRead += added.size();
    for (std::string &fact : layout::split(added, '\0'))
        m_facts.insert(std::move(fact));
}

void Memory::add(const std::string &fact)
{
    if (m_facts.insert(fact).second)
        layout::writeAll(
            *layout::Descriptor(open(m_file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600)),
            '\0' + fact + '\0');
}

wire::Strings Memory::factsAfter(const std::string &start) const
{
    wire::Strings found;
    for (auto fact = m_facts.lower_bound(start); fact != m_facts.end() && fact->starts_with(start); ++fact)
        found.push_back(fact->substr(start.size()));
    return found;
}

void Memory::addSeen(const std::string &path, const Content &content)
{
    if (content && content.bytes.size() <= wire::maxGuardedBytes)
        add(seenFact(path, content, content.isProgram()));
}

bool Memory::hasSeen(const std::string &path, const Content &content) const
{
    return m_facts.contains(seenFact(path, content, true)) ||
           (!content.isProgram() && m_facts.contains(seenFact(path, content, false)));
}

void Memory::addSuspect(const Version &version, Source source)
{
    add(suspectFact(version, source));
}

bool Memory::hasSuspect(const Version &version, Source source) const
{
    return m_facts.contains(suspectFact(version, source));
}

std::set<Version> Memory::suspects(Source source) const
{
    std::set<Version> versions;
    for (const std::string &fact : factsAfter(wordFor(source))) {
        const size_t id = fact.find(' ') + 1;
        const size_t name = fact.find(' ', id) + 1;
        versions.insert({fact.substr(name), fact.substr(id, name - id - 1), fact.substr(0, id - 1)});
    }
    return versions;
}

} // namespace paddock::warden
