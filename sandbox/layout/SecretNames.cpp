#include "sandbox/layout/SecretNames.h"

#include "sandbox/layout/HostPaths.h"

#include <algorithm>

namespace paddock::layout {

namespace {

using Texts = std::initializer_list<std::string_view>;

bool isOneOf(std::string_view name, Texts names)
{
    return std::ranges::find(names, name) != names.end();
}

} // namespace

SecretFile secretFileAt(std::string_view path)
{
    const std::string_view name = path.substr(path.rfind('/') + 1);
    const auto is = [&](Texts names) { return isOneOf(name, names); };
    const auto ends = [&](Texts ends) {
        return std::ranges::any_of(ends, [&](std::string_view end) { return name.ends_with(end); });
    };
    const auto holds = [&](Texts parts) {
        return std::ranges::any_of(parts,
                                   [&](std::string_view part) { return name.find(part) != name.npos; });
    };

    // These stay secret when tracked, or a careless `git add -A` would reveal them.
    if (is({".env", ".npmrc", ".yarnrc.yml", ".pypirc", ".git-credentials", ".dockercfg", ".s3cfg"}) ||
        (name.starts_with(".env") &&
         ends({".local", ".prod", ".production", ".staging", ".live", ".bak", ".backup", ".old"})))
        return SecretFile::Settings;
    if (name.starts_with(".env") || ends({".env", ".tfvars"}) ||
        is({".dev.vars", "credentials", "auth.json", "token.json", "key.json", "kubeconfig"}) ||
        path.ends_with(".docker/config.json") ||
        (ends({".json", ".yml", ".yaml", ".toml"}) &&
         holds(
             {"credentials", "secret", "service-account", "service_account", "serviceAccount", "adminsdk"})))
        return SecretFile::Example;
    if (is({".netrc", "_netrc"}))
        return SecretFile::Netrc;
    if (name == ".pgpass")
        return SecretFile::Pgpass;
    if (ends({".pem", ".key", ".p8", ".p12", ".pfx", ".jks", "_rsa", "_dsa", "_ecdsa", "_ed25519", "_key"}) ||
        (name.starts_with("id_") && !holds({"."})))
        return SecretFile::Key;
    return name == "config" && path.find(".git/") != path.npos ? SecretFile::GitConfig : SecretFile::None;
}

bool holdsPackages(std::string_view folderName)
{
    return isOneOf(folderName, {"node_modules", "site-packages", "__pycache__", ".venv", ".tox"});
}

bool isGenerated(std::string_view path)
{
    return std::ranges::any_of(split(parentOf(path), '/'), [](const std::string &name) {
        return holdsPackages(name) ||
               isOneOf(name, {"build", "dist", "out", "target", "coverage", "vendor", ".next"});
    });
}

} // namespace paddock::layout
