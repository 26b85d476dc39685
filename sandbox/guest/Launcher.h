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
    const std::string &home() const { return m_variables.at("HOME"); }
    // The guest's own changes with each file that the gate makes.
    mode_t creationMask() const { return m_creationMask; }
    // All but the standard streams.
    Launch prepare(const wire::Spawn &request) const;

private:
    using Variables = std::map<std::string, std::string>;

    Strings ripgrepArguments(const wire::Spawn &request) const;

    const wire::Hello &m_hello;
    const Roots &m_roots;
    Variables m_variables;
    std::string m_shell;
    const mode_t m_creationMask;
};

} // namespace paddock::guest
