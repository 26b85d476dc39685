#pragma once

#include "sandbox/guest/Quota.h"

namespace paddock::guest {

// File operations. They block, and any thread may call them.
class FileService {
public:
    FileService(const Roots &roots, Quota &quota, int64_t fileBytes)
        : m_roots(roots), m_quota(quota), m_fileBytes(fileBytes)
    {
    }

    wire::Entry serve(const wire::Stat &request) const;
    wire::Read::Reply serve(const wire::Read &request) const;
    wire::ReadLines::Reply serve(const wire::ReadLines &request) const;
    wire::List::Reply serve(const wire::List &request) const;
    wire::Write::Reply serve(const wire::Write &request) const;

private:
    const Roots &m_roots;
    Quota &m_quota;
    int64_t m_fileBytes;
};

} // namespace paddock::guest
