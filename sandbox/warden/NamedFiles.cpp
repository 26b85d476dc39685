#include "sandbox/warden/NamedFiles.h"

#include "sandbox/guard/HostCode.h"
#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <filesystem>
#include <regex>
#include <sys/stat.h>

namespace paddock::warden {

namespace {

using layout::isWithin;
using layout::joined;
using layout::literalPattern;
using layout::parentOf;
using layout::split;

bool isRelative(const std::string &path)
{
    return !path.starts_with('/') && !path.starts_with('~');
}

// A word's leading variable, as in "$ROOT"/check.sh, nearly always stands for the top of the repository.
Strings wordsOf(const std::string &text)
{
    Strings words;
    for (std::string line : split(text, '\n')) {
        line.erase(0, line.find_first_not_of(" \t"));
        if (line.starts_with('#'))
            continue;
        std::erase_if(line, [](char letter) { return letter == '"' || letter == '\''; });
        for (size_t at = 0; (at = line.find(")/", at)) != std::string::npos;)
            line.replace(at, 2, " ./");
        std::ranges::replace_if(
            line,
            [](char letter) { return std::string_view("\t\r;|&()<>=!`").find(letter) != std::string::npos; },
            ' ');
        for (const std::string &word : split(line, ' '))
            words.push_back(word.starts_with('$') ? word.substr(std::min(word.find('/'), word.size() - 1) + 1)
                                                  : word);
    }
    return words;
}

bool isShellScript(const std::string &path)
{
    const std::string text = layout::smallFile(path);
    if (text.starts_with("#!"))
        return text.substr(0, text.find('\n')).find("sh") != std::string::npos;
    return path.ends_with("sh") || layout::nameIn(path).find('.', 1) == std::string::npos;
}

bool runsNextWord(const std::string &word)
{
    constexpr std::array runners{".",      "source",  "source_env", "source_env_if_exists",
                                 "sh",     "bash",    "dash",       "zsh",
                                 "python", "python3", "node",       "perl",
                                 "ruby",   "exec"};
    return std::ranges::any_of(runners, [&](const char *name) { return guard::isNamed(word, name); });
}

} // namespace

std::string expanded(const std::string &path, const std::string &base)
{
    if (const char *home = getenv("HOME"); home && path.starts_with("~/"))
        return joined(home, path.substr(2));
    return path.starts_with('/') ? path : joined(base, path);
}

std::string resolved(const std::string &path, Strings *links)
{
    std::string reached = "/";
    Strings pending = split(path, '/');
    std::ranges::reverse(pending);
    for (int followed = 0; !pending.empty();) {
        const std::string name = std::move(pending.back());
        pending.pop_back();
        if (name == "." || name == "..") {
            reached = name == "." ? reached : parentOf(reached);
            continue;
        }
        const std::string next = joined(reached, name);
        const std::string target = followed < layout::maxLinks ? layout::linkTarget(AT_FDCWD, next) : "";
        if (target.empty()) {
            reached = next;
            continue;
        }
        ++followed;
        if (links)
            links->push_back(next);
        const Strings names = split(target, '/');
        pending.insert(pending.end(), names.rbegin(), names.rend());
        reached = target.starts_with('/') ? "/" : reached;
    }
    return reached;
}

bool NamedFiles::isInArea(const std::string &path) const
{
    return std::ranges::any_of(m_areas, [&](const std::string &area) { return isWithin(path, area); });
}

std::string NamedFiles::addPath(const std::string &path)
{
    Strings way;
    const std::string end = resolved(path, &way);
    way.push_back(end);
    for (const std::string &part : way) {
        if (isInArea(part)) {
            patterns.insert(literalPattern(part));
            paths.insert(part);
        }
    }
    return end;
}

void NamedFiles::addAtAnyDepth(const std::string &relative)
{
    const std::string name = std::filesystem::path('/' + relative).lexically_normal();
    if (isRelative(relative) && !name.ends_with('/'))
        patterns.insert("/**" + literalPattern(name));
}

void NamedFiles::addHooks(const std::string &folder, const std::string &top)
{
    const std::string real = resolved(folder);
    sources.insert(folder);
    // Hooks call on what lies beside them, but a folder that holds the project is not all theirs.
    const bool isOwn = real.ends_with("/hooks") && real.find(".git/") != std::string::npos &&
                       guard::isRepository(parentOf(real));
    if (!isOwn && !isWithin(top, real) && real != "/dev/null") {
        addPath(folder);
        if (isInArea(real))
            patterns.insert(literalPattern(real) + "/*");
    }
    for (const char *name : guard::hookNames()) {
        const std::string hook = joined(real, name);
        const std::string target = layout::linkTarget(AT_FDCWD, hook);
        if (isWithin(top, real) || !target.empty())
            addPath(hook);
        if (!target.empty() && target.find('/') != std::string::npos)
            addAtAnyDepth(target);
        addCalledBy(hook, top);
    }
}

void NamedFiles::addCalledBy(const std::string &script, const std::string &top)
{
    if (const std::string text = layout::smallFile(script);
        !text.empty() && text.find('\0') == std::string::npos && m_scripts.insert(resolved(script)).second) {
        sources.insert(script);
        addWords(text, top, true);
    }
}

void NamedFiles::addStartedBy(const std::string &settings, const std::string &top)
{
    static const std::regex braced(R"(\$\{(\w{1,99})\})");
    const std::string text = std::regex_replace(layout::smallFile(settings), braced, "$$$1");
    for (const std::string_view key : {"\"command\"", "entry:"}) {
        for (size_t at = 0; (at = text.find(key, at)) != std::string::npos;) {
            at += key.size();
            // In JSON its arguments follow, up to the end of its object.
            std::string command = text.substr(at, text.find(key == "entry:" ? '\n' : '}', at) - at);
            if (const size_t arguments = command.find("\"args\""); arguments != std::string::npos)
                command.erase(arguments, 6);
            std::ranges::replace_if(
                command,
                [](char letter) { return std::string_view(":,[]\n").find(letter) != std::string::npos; },
                ' ');
            std::erase(command, '\\');
            addWords(command, top, true);
        }
    }
}

void NamedFiles::addWords(const std::string &text, const std::string &top, bool mustExist)
{
    const Strings words = wordsOf(text);
    for (size_t index = 0; index < words.size(); ++index) {
        const std::string &word = words[index];
        const std::string path = expanded(word, top);
        struct stat status{};
        const bool exists = stat(path.c_str(), &status) == 0;
        const bool isPath =
            word.find('/') != std::string::npos && word.find_first_of(":*%$@") == std::string::npos;
        const bool isRun = (index > 0 && runsNextWord(words[index - 1]) && (exists || isPath)) ||
                           (isPath && (exists ? (status.st_mode & 0111) != 0
                                              : word.starts_with("./") || (!mustExist && index == 0)));
        // Each install makes node_modules anew.
        if (!isRun || (exists && !S_ISREG(status.st_mode)) || word.find("node_modules/") != std::string::npos)
            continue;
        if (const std::string real = addPath(path); isInArea(real) && isShellScript(real))
            addCalledBy(real, top);
        if (!mustExist)
            addAtAnyDepth(word);
    }
}

// Whatever its condition says now: a command can switch branches or add a remote.
void NamedFiles::addInclude(const std::string &name, const std::string &file, const std::string &top)
{
    const std::string path = expanded(name, parentOf(file));
    const std::string real = addPath(path);
    if (isInArea(file))
        addAtAnyDepth(name);
    if (!sources.insert(real).second)
        return;
    for (const Setting &setting : parseConfig(m_git, layout::smallFile(real)).value_or(Settings()))
        addSetting(setting, path, top);
}

void NamedFiles::addSetting(const Setting &setting, const std::string &file, const std::string &top)
{
    const auto &[key, value] = setting;
    if (value.empty())
        return;
    if (key == "core.hookspath") {
        addHooks(expanded(value, top), top);
        // Husky's own hooks only start those one folder up.
        if (value.ends_with(".husky/_"))
            addHooks(parentOf(expanded(value, top)), top);
        for (const char *name : guard::hookNames())
            addAtAnyDepth(joined(value, name));
    } else if (key == "init.templatedir") {
        addPath(expanded(value, top));
    } else if (isOneOf(key, "include.path includeif.*.path")) {
        addInclude(value, file, top);
    } else if (holdsCommand(setting) && (!key.starts_with("alias.") || value.starts_with('!'))) {
        addWords(value, top, false);
    }
}

} // namespace paddock::warden
