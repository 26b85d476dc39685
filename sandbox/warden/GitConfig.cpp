#include "sandbox/warden/GitConfig.h"

#include "sandbox/layout/Descriptor.h"
#include "sandbox/layout/HostPaths.h"

#include <algorithm>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

namespace paddock::warden {

namespace {

// From git-config(1). A key that is not here waits for a person, so one that a later git adds is safe too.
constexpr const char *preferences =
    "blame.ignorerevsfile gitflow.branch.* gitflow.prefix.* user.signingkey advice.* am.* apply.* "
    "author.name author.email branch.autosetup* branch.sort branch.*.merge "
    "branch.*.rebase branch.*.description branch.*.vscode-merge-base branch.*.gh-merge-base checkout.* "
    "clean.requireforce color.* color.*.* column.* commit.cleanup commit.status commit.verbose commitgraph.* "
    "committer.name committer.email core.abbrev core.autocrlf core.bare core.bigfilethreshold core.checkstat "
    "core.commentchar core.commitgraph core.compression core.eol core.filemode core.fsync core.ignorecase "
    "core.logallrefupdates core.longpaths core.multipackindex core.precomposeunicode core.preloadindex "
    "core.quotepath core.repositoryformatversion core.safecrlf core.sharedrepository core.sparsecheckout* "
    "core.splitindex core.symlinks core.trustctime core.untrackedcache core.whitespace diff.algorithm "
    "diff.colormoved* diff.context diff.ignoresubmodules diff.indentheuristic diff.mnemonicprefix "
    "diff.noprefix "
    "diff.renamelimit diff.renames diff.submodule extensions.objectformat extensions.partialclone "
    "extensions.refstorage extensions.relativeworktrees extensions.worktreeconfig feature.* fetch.parallel "
    "fetch.prune* fetch.recursesubmodules fetch.writecommitgraph gc.auto* grep.* http.postbuffer "
    "http.version "
    "i18n.* index.* init.defaultbranch lfs.repositoryformatversion lfs.*.access lfs.*.locksverify "
    "log.abbrevcommit "
    "log.date log.decorate log.follow log.mailmap maintenance.auto merge.autostash merge.conflictstyle "
    "merge.directoryrenames merge.ff merge.log merge.rename* merge.stat pack.* protocol.version pull.ff "
    "pull.rebase push.autosetupremote push.default push.followtags push.recursesubmodules rebase.autosquash "
    "rebase.autostash rebase.forkpoint rebase.stat rebase.updaterefs receive.deny* remote.*.fetch "
    "remote.*.gh-resolved remote.*.mirror remote.*.partialclonefilter remote.*.promisor remote.*.prune* "
    "remote.*.push remote.*.skip* remote.*.tagopt rerere.* safe.directory stash.* status.* submodule.active "
    "submodule.fetchjobs submodule.recurse submodule.*.active submodule.*.branch "
    "submodule.*.fetchrecursesubmodules submodule.*.ignore submodule.*.shallow tag.sort user.email user.name "
    "user.useconfigonly worktree.*";
constexpr const char *harmlessWhenOff = "commit.gpgsign tag.gpgsign core.fsmonitor";
constexpr const char *remotes = "branch.*.remote branch.*.pushremote remote.pushdefault remote.*.url "
                                "remote.*.pushurl submodule.*.url";
constexpr const char *commands =
    "alias.* *.cmd *.command *.helper *.program core.alternaterefscommand core.askpass core.editor "
    "core.fsmonitor core.gitproxy core.pager core.sshcommand diff.external diff.*.textconv filter.*.clean "
    "filter.*.process filter.*.smudge gc.recentobjectshook gpg.ssh.defaultkeycommand imap.tunnel "
    "interactive.difffilter merge.*.driver *tool.*.path browser.*.path man.*.path pager.* "
    "remote.*.receivepack "
    "remote.*.uploadpack sendemail*.*cmd sendemail*.smtpserver sequence.editor submodule.*.update "
    "uploadpack.packobjectshook";

std::string quoted(std::string_view text)
{
    std::string result = "\"";
    for (const char letter : text) {
        if (letter == '"' || letter == '\\' || letter == '\n')
            result += '\\';
        result += letter == '\n' ? 'n' : letter;
    }
    return result + '"';
}

} // namespace

Setting settingFrom(const std::string &entry)
{
    const size_t end = entry.find('\n');
    return {entry.substr(0, end), end == std::string::npos ? "true" : entry.substr(end + 1)};
}

std::optional<Settings> parseConfig(const Git &git, const std::string &text)
{
    const auto listed =
        text.empty() ? "" : git({"config", "--file=-", "--no-includes", "--list", "--null"}, text);
    if (!listed)
        return std::nullopt;
    Settings settings;
    std::ranges::transform(layout::split(*listed, '\0'), std::back_inserter(settings), settingFrom);
    return settings;
}

std::optional<std::string> editConfig(const Git &git, const std::string &text, const Settings &removed,
                                      const Settings &added)
{
    std::string folder = "/tmp/paddock-XXXXXX";
    if (!mkdtemp(folder.data()))
        return std::nullopt;
    const std::string file = folder + "/config";
    bool edited =
        layout::writeAll(*layout::Descriptor(open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)), text);
    // A setting that has gone already is as good as removed.
    for (const auto &[key, value] : removed)
        git({"config", "--file", file, "--fixed-value", "--unset-all", "--", key, value});
    for (const auto &[key, value] : added)
        edited = edited && git({"config", "--file", file, "--add", "--", key, value});
    std::string result = layout::smallFile(file);
    unlink(file.c_str());
    rmdir(folder.c_str());
    return edited ? std::optional(std::move(result)) : std::nullopt;
}

std::string configText(const Settings &settings)
{
    std::string text;
    for (const auto &[key, value] : settings) {
        const size_t first = key.find('.');
        const size_t last = key.rfind('.');
        text += '[' + key.substr(0, first);
        if (last > first)
            text += ' ' + quoted(key.substr(first + 1, last - first - 1));
        text += "]\n\t" + key.substr(last + 1) + " = " + quoted(value) + '\n';
    }
    return text;
}

Settings without(Settings settings, const Settings &others)
{
    std::erase_if(settings, [&](const Setting &setting) { return std::ranges::count(others, setting) > 0; });
    return settings;
}

bool isOneOf(const std::string &key, std::string_view patterns)
{
    // The last name is matched apart, since a subsection can be made to look like one.
    const size_t keyDot = key.rfind('.');
    const std::string section = key.substr(0, keyDot);
    const std::string name = key.substr(keyDot + 1);
    return std::ranges::any_of(layout::split(patterns, ' '), [&](const std::string &pattern) {
        const size_t dot = pattern.rfind('.');
        return fnmatch(pattern.substr(0, dot).c_str(), section.c_str(), 0) == 0 &&
               fnmatch(pattern.substr(dot + 1).c_str(), name.c_str(), 0) == 0;
    });
}

bool isPreference(const Setting &setting)
{
    const auto &[key, value] = setting;
    if (isOneOf(key, harmlessWhenOff))
        return value == "false" || value == "no" || value == "off" || value == "0" || value.empty();
    if (isOneOf(key, "submodule.*.update"))
        return !value.starts_with('!');
    if (key.starts_with("alias."))
        return std::ranges::all_of(value, [](char letter) { return letter >= 'a' && letter <= 'z'; });
    return isOneOf(key, preferences);
}

bool namesRemote(const Setting &setting)
{
    return isOneOf(setting.key, remotes);
}

bool isPlainUrl(const std::string &url)
{
    const size_t colon = url.find(':');
    if (url.starts_with('-'))
        return false;
    if (colon == std::string::npos || url.find('/') < colon)
        return true;
    const std::string scheme = url.substr(0, colon);
    if (url.compare(colon, 3, "://") == 0)
        return scheme == "https" || scheme == "http" || scheme == "ssh" || scheme == "git" ||
               scheme == "file";
    return url.compare(colon, 2, "::") != 0;
}

bool holdsCommand(const Setting &setting)
{
    return isOneOf(setting.key, commands);
}

} // namespace paddock::warden
