#include "sandbox/warden/PersonalSettings.h"

#include "sandbox/layout/HostPaths.h"
#include "sandbox/warden/NamedFiles.h"

#include <array>

namespace paddock::warden {

namespace {

// These describe one repository, or where it fetches from, and not how its user works.
constexpr const char *notPersonal = "core.bare core.repositoryformatversion core.trustctime extensions.* "
                                    "branch.*.* lfs.*.* remote.*.* submodule.*.*";

std::string variable(const char *name, const std::string &otherwise = {})
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

std::string personalFile(const std::string &name)
{
    return variable("XDG_CONFIG_HOME", expanded("~/.config", "/")) + "/git/" + name;
}

} // namespace

Strings personalConfigFiles()
{
    return {variable("GIT_CONFIG_SYSTEM", "/etc/gitconfig"), personalFile("config"),
            variable("GIT_CONFIG_GLOBAL", expanded("~/.gitconfig", "/"))};
}

std::vector<PlacedSetting> settingsIn(const Git &git, const std::string &folder)
{
    constexpr std::string_view fileMark = "file:";
    const Strings parts = git.lines({"-C", folder, "config", "--list", "--show-origin", "--null"}, '\0');
    // A relative origin starts at the top of the working tree, which is where git moves to.
    std::string top = folder;
    while (top.size() > 1 && layout::realPath(layout::joined(top, ".git")).empty())
        top = layout::parentOf(top);
    std::vector<PlacedSetting> settings;
    for (size_t index = 0; index + 1 < parts.size(); index += 2) {
        if (parts[index].starts_with(fileMark))
            settings.push_back(
                {settingFrom(parts[index + 1]), expanded(parts[index].substr(fileMark.size()), top)});
    }
    return settings;
}

PersonalSettings::PersonalSettings(const std::vector<PlacedSetting> &all, const std::string &folder,
                                   const std::string &ownFile)
    : sources{personalFile("ignore"), personalFile("attributes")}
{
    if (const std::string address = variable("EMAIL"); !address.empty())
        settings.push_back({"user.email", address});
    for (const PlacedSetting &setting : all) {
        if (setting.key == "core.excludesfile" || setting.key == "core.attributesfile")
            sources[setting.key == "core.attributesfile"] = expanded(setting.value, folder);
        else if (((isPreference(setting) && !isOneOf(setting.key, notPersonal)) ||
                  isOneOf(setting.key, "filter.*.* merge.*.*")) &&
                 resolved(setting.file) != ownFile)
            settings.push_back(setting);
    }
    constexpr std::array<std::array<const char *, 2>, 4> overrides{
        {{"GIT_AUTHOR_NAME", "author.name"},
         {"GIT_AUTHOR_EMAIL", "author.email"},
         {"GIT_COMMITTER_NAME", "committer.name"},
         {"GIT_COMMITTER_EMAIL", "committer.email"}}};
    for (const auto &[name, key] : overrides) {
        if (const std::string value = variable(name); !value.empty())
            settings.push_back({key, value});
    }
    ignored = layout::smallFile(sources[0]);
    attributes = layout::smallFile(sources[1]);
}

std::vector<wire::NamedFile> PersonalSettings::files(const std::string &name) const
{
    std::vector<wire::NamedFile> made{{name, configText(settings)}};
    const auto add = [&](const char *key, const std::string &file, const std::string &text) {
        if (text.empty())
            return;
        made.front().bytes += configText({{key, std::string("~/") + wire::gitFilesFolder + '/' + file}});
        made.push_back({file, text});
    };
    add("core.excludesFile", name + ".ignore", ignored);
    add("core.attributesFile", name + ".attributes", attributes);
    return made;
}

} // namespace paddock::warden
