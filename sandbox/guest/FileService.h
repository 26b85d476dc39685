#pragma once

#include "sandbox/guest/Guard.h"
#include "sandbox/guest/Quota.h"

namespace paddock::guest {

// File operations. They block, and any thread may call them.
class FileService {
public:
    FileService(const Roots &roots, Quota &quota, Guard &guard, const wire::Hello &hello, mode_t creationMask)
        : m_roots(roots),
          m_quota(quota),
          m_guard(guard),
          m_areas(hello.areas),
          m_fileBytes(hello.fileBytes),
          m_creationMask(creationMask)
    {
    }

    wire::Entry serve(const wire::Stat &request) const;
    wire::Read::Reply serve(const wire::Read &request) const;
    wire::ReadLines::Reply serve(const wire::ReadLines &request) const;
    wire::List::Reply serve(const wire::List &request) const;
    wire::Write::Reply serve(const wire::Write &request) const;
    wire::Inspect::Reply serve(const wire::Inspect &request) const;
    wire::Nothing serve(const wire::Release &request) const;

private:
    Descriptor makeFoldersOf(const Location &location) const;

    const Roots &m_roots;
    Quota &m_quota;
    Guard &m_guard;
    Strings m_areas;
    int64_t m_fileBytes;
    mode_t m_creationMask;
};

} // namespace paddock::guest
