#include "sandbox/guest/Launcher.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace paddock::guest {

namespace {

void assign(std::map<std::string, std::string> &variables, std::string_view assignment)
{
    if (const size_t equals = assignment.find('='); equals != std::string_view::npos)
        variables[std::string(assignment.substr(0, equals))] = assignment.substr(equals + 1);
}

std::string literalGlob(std::string_view path)
{
    std::string glob;
    for (const char letter : path) {
        if (std::string_view("*?[]{}\\! ").find(letter) != std::string_view::npos)
            glob += '\\';
        glob += letter;
    }
    return glob;
}

} // namespace

Launcher::Launcher(const wire::Hello &hello, const Roots &roots, const std::string &temporaryFolder,
                   int proxyPort)
    : m_hello(hello), m_roots(roots), m_creationMask(umask(0))
{
    umask(m_creationMask);
    m_variables = {{"PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
                   {"LANG", "C.UTF-8"},
                   {"PYTHONUNBUFFERED", "1"},
                   {"GIT_DISCOVERY_ACROSS_FILESYSTEM", "1"}};
    for (char **assignment = environ; *assignment; ++assignment) {
        if (hello.inheritsEnvironment || std::string_view(*assignment).starts_with("PATH="))
            assign(m_variables, *assignment);
    }
    // Root in a sandbox cannot give files away.
    if (hello.gated && geteuid() == 0)
        m_variables["TAR_OPTIONS"] = "--no-same-owner";
    m_variables.erase("TERM");
    m_variables["TMPDIR"] = temporaryFolder;
    m_variables["HOME"] = hello.home.empty() ? joined(temporaryFolder, ".home") : hello.home;
    mkdir(home().c_str(), 0700);
    if (proxyPort != 0) {
        for (const char *name : {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"})
            m_variables[name] = "http://127.0.0.1:" + std::to_string(proxyPort);
        m_variables["no_proxy"] = m_variables["NO_PROXY"] = "localhost,127.0.0.1,::1";
        m_variables["NODE_USE_ENV_PROXY"] = "1";
    }
    for (const std::string &assignment : hello.environment)
        assign(m_variables, assignment);

    m_shell = layout::findProgram("bash", m_variables["PATH"] + ":/bin");
    if (m_shell.empty())
        m_shell = "/bin/sh";
    m_variables["SHELL"] = m_shell;
}

Strings Launcher::ripgrepArguments(const wire::Spawn &request) const
{
    const Location location = m_roots.locateForReading(request.path);
    struct stat status{};
    fstat(*location.open(O_PATH, "search"), &status);
    if (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode))
        refuse(request.path + " is a pipe, socket or device, and cannot be searched.");

    Strings arguments{m_hello.ripgrep};
    if (m_hello.ripgrep.empty()) {
        const std::string bundle = layout::parentOf(layout::realPath("/proc/self/exe"));
        if (access((bundle + "/rg").c_str(), X_OK) != 0)
            arguments = {"rg"};
        else if (access((bundle + "/ld.so").c_str(), X_OK) != 0)
            arguments = {bundle + "/rg"};
        else
            arguments = {bundle + "/ld.so", "--library-path", bundle, bundle + "/rg"};
    }
    arguments.insert(arguments.end(), request.arguments.begin(), request.arguments.end());
    arguments.emplace_back("--no-follow");
    for (const std::string &hidden : m_roots.hidden()) {
        const std::string name = m_roots.shown(hidden);
        if (isWithin(hidden, location.absolute()))
            arguments.push_back("--glob=!" + std::string(name == hidden ? "**" : "/") + literalGlob(name));
    }
    // Otherwise it would complain of each file that it cannot open.
    for (const std::string &pattern : m_hello.unreadable) {
        const std::string start = layout::literalPattern(m_roots.workspace()) + '/';
        if (pattern.starts_with(start) && pattern.find_first_of("{}[") == std::string::npos)
            arguments.push_back("--glob=!/" + pattern.substr(start.size()));
    }
    // Without a path, and with no pipe for input, ripgrep searches its folder and prints no "./".
    if (const std::string path = m_roots.shown(location.absolute()); path != ".")
        arguments.insert(arguments.end(), {"--", path == "-" ? "./-" : path});
    return arguments;
}

Launch Launcher::prepare(const wire::Spawn &request) const
{
    const bool searches = request.kind == wire::Spawn::Kind::Ripgrep;
    Launch launch{.arguments = searches ? ripgrepArguments(request) : request.arguments,
                  .terminal = request.input == wire::Spawn::Input::Terminal,
                  .fileBytes = m_hello.fileBytes,
                  .processes = m_hello.processes,
                  .creationMask = m_creationMask};
    if (request.kind == wire::Spawn::Kind::Shell)
        launch.arguments.insert(launch.arguments.begin(), m_shell);
    if (launch.arguments.empty() || (!searches && !m_hello.runsCommands))
        refuse("This sandbox runs no commands.");

    const Location folder = m_roots.locate(searches ? "" : request.path);
    launch.folder = folder.open(O_PATH | O_DIRECTORY, "work in");

    Variables variables = m_variables;
    variables["PWD"] = folder.absolute();
    if (launch.terminal) {
        variables.emplace("TERM", "xterm-256color");
    } else {
        // Nobody is there to answer an editor, a pager or a question.
        variables.insert({{"TERM", "dumb"},
                          {"PAGER", "cat"},
                          {"GIT_PAGER", "cat"},
                          {"EDITOR", "true"},
                          {"GIT_EDITOR", "true"},
                          {"GIT_TERMINAL_PROMPT", "0"},
                          {"DEBIAN_FRONTEND", "noninteractive"}});
    }
    for (const std::string &assignment : request.environment)
        assign(variables, assignment);
    for (const auto &[name, value] : variables)
        launch.environment.push_back(std::string(name).append("=").append(value));
    return launch;
}

} // namespace paddock::guest
