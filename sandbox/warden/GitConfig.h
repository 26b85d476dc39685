#pragma once

#include "sandbox/layout/Git.h"
#include "sandbox/protocol/Messages.h"

// Git's configuration, read and edited by git itself so that the two cannot disagree about a file.
namespace paddock::warden {

using layout::Git;
using wire::Strings;

struct Setting {
    std::string key; // its section and last name in lower case
    std::string value;
    bool operator==(const Setting &) const = default;
};
using Settings = std::vector<Setting>;

// One entry of `git config --list --null`.
Setting settingFrom(const std::string &entry);
// Includes are not followed. Nothing when git would not read the text.
std::optional<Settings> parseConfig(const Git &git, const std::string &text);
// Comments and the other settings stay as they are.
std::optional<std::string> editConfig(const Git &git, const std::string &text, const Settings &removed,
                                      const Settings &added);
std::string configText(const Settings &settings);
Settings without(Settings settings, const Settings &others);

// Whether the key is one of these, given with spaces between, and with * for a subsection or last name.
bool isOneOf(const std::string &key, std::string_view patterns);
// A setting that neither starts a program nor leads git to other files, whatever the repository.
bool isPreference(const Setting &setting);
bool namesRemote(const Setting &setting);
// Whether fetching from there runs only git's own helpers.
bool isPlainUrl(const std::string &url);
// Whether git runs the value, or a part of it.
bool holdsCommand(const Setting &setting);

} // namespace paddock::warden
