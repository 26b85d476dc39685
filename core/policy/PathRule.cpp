#include "core/policy/PathRule.h"

#include "core/policy/Rule.h"

#include <QDir>
#include <climits>
#include <unistd.h>

namespace paddock {

namespace {

QStringList namesIn(const QString &path)
{
    return path.split('/', Qt::SkipEmptyParts);
}

// Unlike realpath(), this also follows a link to a file that does not exist yet.
QString withLinksResolved(const QString &path)
{
    int linksLeft = 40;
    QStringList resolved;
    for (QStringList rest = namesIn(path); !rest.isEmpty();) {
        const QString name = rest.takeFirst();
        if (name == "..")
            resolved = resolved.mid(0, std::max<qsizetype>(0, resolved.size() - 1));
        if (name == "." || name == "..")
            continue;
        resolved << name;
        char target[PATH_MAX];
        const ssize_t size = ::readlink(QFile::encodeName('/' + resolved.join('/')), target, sizeof target);
        if (size <= 0 || --linksLeft < 0)
            continue;
        resolved = target[0] == '/' ? QStringList() : resolved.first(resolved.size() - 1);
        rest = namesIn(QFile::decodeName(QByteArray(target, size))) + rest;
    }
    return '/' + resolved.join('/');
}

bool namesMatch(const QStringList &pattern, const QStringList &names)
{
    // reached[n]: the pattern so far matches the first n names.
    QList<bool> reached(names.size() + 1, false);
    reached[0] = true;
    for (const QString &part : pattern) {
        if (part == "**") {
            std::fill(std::find(reached.begin(), reached.end(), true), reached.end(), true);
            continue;
        }
        const Wildcard wildcard(part);
        for (qsizetype count = names.size(); count > 0; --count)
            reached[count] = reached[count - 1] && wildcard.matches(names[count - 1]);
        reached[0] = false;
    }
    return reached.last();
}

bool liesIn(const QString &folder, const QString &path)
{
    return (path + '/').startsWith(folder.endsWith('/') ? folder : folder + '/');
}

} // namespace

RulePath::RulePath(const SandboxInfo &sandbox, const QString &path)
    : m_workspaces{QDir::cleanPath(sandbox.workspace)}, m_isRemote(sandbox.remote)
{
    const QString absolute = path.startsWith('/') ? path : sandbox.workspace + '/' + path;
    m_written = QDir::cleanPath(absolute);
    if (sandbox.remote || m_written.size() > PATH_MAX) {
        m_targets << m_written;
        return;
    }
    m_workspaces << withLinksResolved(sandbox.workspace);
    // `link/..` leads to different places for the kernel and for a program that tidies the path first.
    m_targets << withLinksResolved(m_written);
    if (absolute.contains("..") && absolute.size() <= PATH_MAX)
        m_targets << withLinksResolved(absolute);
}

bool RulePath::matches(const QString &pattern, const QString &path) const
{
    QString full = pattern.endsWith('/') ? pattern + "**" : pattern;
    if (full.startsWith("~/"))
        full = QDir::homePath() + full.mid(1);
    return std::ranges::any_of(m_workspaces, [&](const QString &workspace) {
        QString absolute = QDir::cleanPath(full.startsWith('/') ? full : workspace + '/' + full);
        if (liesIn(m_workspaces.first(), absolute) && !liesIn(workspace, absolute))
            absolute.replace(0, m_workspaces.first().size(), workspace);
        return namesMatch(namesIn(absolute), namesIn(path));
    });
}

bool RulePath::isAllowedBy(const QString &pattern) const
{
    return std::ranges::all_of(m_targets, [&](const QString &path) { return matches(pattern, path); });
}

bool RulePath::isDeniedBy(const QString &pattern) const
{
    const bool atAnyDepth = pattern != "." && !pattern.chopped(1).contains('/');
    return std::ranges::any_of(m_targets + QStringList{m_written}, [&](const QString &path) {
        if (!atAnyDepth)
            return matches(pattern + "/**", path);
        // The names of the folders above the workspace do not count.
        const bool inside =
            std::ranges::any_of(m_workspaces, [&](const QString &folder) { return liesIn(folder, path); });
        return matches((inside ? "**/" : "/**/") + pattern + "/**", path);
    });
}

bool RulePath::isInWorkspace() const
{
    return isAllowedBy("**");
}

bool RulePath::mayExist() const
{
    return m_isRemote || QFileInfo::exists(m_targets.last());
}

QString RulePath::suggestedPattern(bool alone) const
{
    const QString &target = m_targets.first();
    const QString path = isInWorkspace() ? QDir(m_workspaces.last()).relativeFilePath(target) : target;
    if (path.contains('*') || path.startsWith('~'))
        return {};
    const qsizetype slash = path.lastIndexOf('/');
    const QString pattern = alone || slash == 0 ? path : slash < 0 ? "./*" : path.left(slash) + "/**";
    return isAllowedBy(pattern) ? pattern : QString();
}

} // namespace paddock
