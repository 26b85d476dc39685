#pragma once

#include <cstdint>
#include <string_view>

// The usual places of secrets, told by a file's name.
namespace paddock::layout {

enum class SecretFile : uint8_t {
    None,
    Settings,  // names with values, such as .env and .npmrc
    Example,   // the same, unless git tracks it: .env.example, credentials.json
    Netrc,     // "password VALUE"
    Pgpass,    // the last of five fields
    Key,       // a private key, or a token on its own
    GitConfig, // remotes and headers
};

SecretFile secretFileAt(std::string_view path);

// Such a folder is large, and full of other people's sample keys.
bool holdsPackages(std::string_view folderName);
// A file that was built or installed repeats the sources' lines, and has no secret of its own.
bool isGenerated(std::string_view path);

} // namespace paddock::layout
