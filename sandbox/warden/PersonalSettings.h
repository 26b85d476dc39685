#pragma once

#include "sandbox/protocol/Guarding.h"
#include "sandbox/warden/GitConfig.h"

namespace paddock::warden {

// A setting, and the file that holds it.
struct PlacedSetting : Setting {
    std::string file;
};

// All that git would read in a folder, includes too, in its order.
std::vector<PlacedSetting> settingsIn(const Git &git, const std::string &folder);

// What git inside a sandbox should have of the user's own settings: their identity, preferences, filters and
// ignore rules, and nothing that may hold a credential.
struct PersonalSettings {
    PersonalSettings() = default;
    // Leaves out what comes from `ownFile`, which git inside reads for itself.
    PersonalSettings(const std::vector<PlacedSetting> &all, const std::string &folder,
                     const std::string &ownFile);

    // Files for the sandbox's home. The first is the configuration, and is called `name`.
    std::vector<wire::NamedFile> files(const std::string &name) const;
    bool operator==(const PersonalSettings &) const = default;

    Settings settings;
    std::string ignored;
    std::string attributes;
    Strings sources; // a change to one of these may change the rest
};

// The files that git would read as the user's configuration, also those that do not exist yet.
Strings personalConfigFiles();

} // namespace paddock::warden
