#include "sandbox/warden/Checkout.h"

#include "sandbox/layout/HostPaths.h"

#include <algorithm>

namespace paddock::warden {

namespace {

using layout::split;
using wire::Strings;

std::string asLines(const Strings &texts, std::string_view before = {}, std::string_view after = {})
{
    std::string lines;
    for (const std::string &text : texts)
        lines.append(before).append(text).append(after).append("\n");
    return lines;
}

} // namespace

std::optional<Checkout> Checkout::around(const layout::Git &git, const std::string &path)
{
    const Strings found =
        git.lines({"-C", layout::parentOf(path), "rev-parse", "--show-toplevel", "--absolute-git-dir"});
    if (found.size() != 2 || !layout::isWithin(path, found[0]))
        return std::nullopt;
    return Checkout(git, found[1], found[0]);
}

Strings Checkout::command(Strings arguments) const
{
    arguments.insert(arguments.begin(),
                     {"-C", top.empty() ? gitFolder : top, "--git-dir", gitFolder, "--literal-pathspecs"});
    return arguments;
}

References Checkout::references() const
{
    References found;
    for (const std::string &line :
         m_git.lines(command({"for-each-ref", "--format=%(objectname) %(refname)"})))
        found[line.substr(line.find(' ') + 1)] = line.substr(0, line.find(' '));
    for (const std::string &id : m_git.lines(command({"rev-parse", "--quiet", "--verify", "HEAD"})))
        found["HEAD"] = id;
    if (found.contains("refs/stash")) {
        for (const std::string &id : m_git.lines(command({"rev-list", "--walk-reflogs", "refs/stash", "--"})))
            found["stash@" + id] = id;
    }
    return found;
}

std::string Checkout::targetOf(const std::string &reference) const
{
    const Strings printed = m_git.lines(command({"symbolic-ref", "--quiet", reference}));
    return printed.empty() ? "" : printed.front();
}

bool Checkout::isReadable() const
{
    return m_git(command({"rev-parse", "--git-dir"})).has_value();
}

bool Checkout::isWhole(const Strings &tips, const Strings &ends) const
{
    return tips.empty() ||
           m_git(command({"rev-list", "--objects", "--quiet", "--missing=allow-promisor", "--stdin"}),
                 asLines(tips) + asLines(ends, "^"));
}

Strings Checkout::index() const
{
    Strings lines = m_git.lines(command({"ls-files", "--stage", "-z"}), '\0');
    std::ranges::sort(lines);
    return lines;
}

std::set<Version> Checkout::broughtBy(const Strings &tips, const Strings &ends) const
{
    const std::string commits = tips.empty() ? ""
                                             : m_git(command({"rev-list", "--ignore-missing", "--stdin"}),
                                                     asLines(tips) + asLines(ends, "^"))
                                                   .value_or("");
    if (commits.empty())
        return {};
    // A change is ":MODE MODE ID ID STATUS", with a colon, mode and id more for each further parent.
    const Strings parts = m_git.lines(command({"diff-tree", "--stdin", "-r", "-c", "--root", "--raw", "-z",
                                               "--no-commit-id", "--no-abbrev"}),
                                      '\0', commits);
    std::set<Version> versions;
    for (size_t index = 0; index + 1 < parts.size(); index += 2) {
        const size_t parents = parts[index].find_first_not_of(':');
        const Strings fields = split(parts[index], ' ');
        if (fields.size() == 2 * parents + 3 && fields[parents] != "000000")
            versions.insert({parts[index + 1], fields[2 * parents + 1], fields[parents]});
    }
    return versions;
}

std::set<Version> Checkout::versionsIn(const std::string &commit, Strings names) const
{
    if (commit.empty() || names.empty())
        return {};
    names.insert(names.begin(), {"ls-tree", "-r", "-z", commit, "--"});
    std::set<Version> versions;
    // "MODE TYPE ID\tNAME"
    for (const std::string &line : m_git.lines(command(names), '\0')) {
        const size_t tab = line.find('\t');
        const Strings fields = split(line.substr(0, tab), ' ');
        versions.insert({line.substr(tab + 1), fields.back(), fields.front()});
    }
    return versions;
}

std::set<Version> Checkout::latestVersions(const std::string &name, const Strings &tips) const
{
    Strings names;
    const std::string inCommit = ':' + name;
    const std::string inParent = '^' + inCommit;
    for (const std::string &commit :
         m_git.lines(command({"rev-list", "--ignore-missing", "--max-count=6", "--stdin", "--", name}), '\n',
                     asLines(tips)))
        names.insert(names.end(), {commit + inCommit, commit + inParent});
    std::set<Version> versions;
    for (const std::string &id : idsOf(names)) {
        if (!id.empty())
            versions.insert({name, id, "100644"});
    }
    return versions;
}

Strings Checkout::idsOf(const Strings &names) const
{
    Strings asked = names;
    for (std::string &name : asked)
        std::ranges::replace(name, '\n', '?');
    Strings ids = m_git.lines(command({"cat-file", "--batch-check=%(objectname)"}), '\n', asLines(asked));
    ids.resize(names.size());
    for (std::string &id : ids)
        id.resize(id.find(' ') == std::string::npos ? id.size() : 0);
    return ids;
}

bool Checkout::hasHeld(const Version &version, const Strings &tips) const
{
    const auto isIn = [&](Strings commits) {
        for (std::string &commit : commits)
            commit.append(":").append(version.name);
        return std::ranges::count(idsOf(commits), version.id) > 0;
    };
    // The search of the whole history is slow, and seldom needed.
    return !tips.empty() && m_git(command({"cat-file", "-e", version.id})) &&
           (isIn(tips) || isIn(m_git.lines(command({"rev-list", "--ignore-missing", "--full-history",
                                                    "--stdin", "--", version.name}),
                                           '\n', asLines(tips))));
}

Content Checkout::contentOf(const Version &version) const
{
    if (version.isLink())
        return {Content::Kind::Link, 0, m_git(command({"cat-file", "blob", version.id})).value_or("")};
    std::string bytes =
        m_git(command({"cat-file", "--filters", "--path=" + version.name, version.id})).value_or("");
    bytes.resize(std::min(bytes.size(), wire::maxGuardedBytes + 1));
    return {Content::Kind::File, version.mode == "100755" ? 0755U : 0644U, std::move(bytes)};
}

Version Checkout::versionOf(const std::string &name, const Content &content) const
{
    if (!content)
        return {name};
    const std::string how = content.kind == Content::Kind::Link ? "--no-filters" : "--path=" + name;
    const Strings printed = m_git.lines(command({"hash-object", "--stdin", how}), '\n', content.bytes);
    const char *mode = content.kind == Content::Kind::Link ? "120000"
                       : content.isProgram()               ? "100755"
                                                           : "100644";
    return {name, printed.empty() ? "" : printed.front(), mode};
}

// "MODE ID STAGE\tNAME"
std::optional<Version> versionIn(const std::string &indexLine)
{
    const size_t tab = indexLine.find('\t');
    const Strings fields = split(indexLine.substr(0, tab), ' ');
    if (fields.size() != 3 || fields[2] != "0")
        return std::nullopt;
    return Version{indexLine.substr(tab + 1), fields[1], fields[0]};
}

Strings tipsOf(const References &references)
{
    std::set<std::string> ids;
    for (const auto &[name, id] : references)
        ids.insert(id);
    return {ids.begin(), ids.end()};
}

} // namespace paddock::warden
