#pragma once

#include "sandbox/guest/Roots.h"
#include "sandbox/guest/Supervisor.h"

#include <map>

namespace paddock::guest {

// Decides a command's program, environment and folder.
class Launcher {
public:
    Launcher(const wire::Hello &hello, const Roots &roots, const std::string &temporaryFolder, int proxyPort);

    const std::string &shell() const { return m_shell; }
    // All but the standard streams.
    Launch prepare(const wire::Spawn &request) const;

private:
    using Variables = std::map<std::string, std::string>;

    void prepareHome(const std::string &home);
    Strings ripgrepArguments(const wire::Spawn &request) const;

    const wire::Hello &m_hello;
    const Roots &m_roots;
    Variables m_variables;
    std::string m_shell;
};

} // namespace paddock::guest
