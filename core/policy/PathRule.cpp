#include "core/policy/PathRule.h"

#include "core/policy/PathSpelling.h"
#include "sandbox/drivers/WireText.h"
#include "sandbox/layout/HostPaths.h"

#include <QDir>
#include <QRegularExpression>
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

QStringList spellingsOf(const SandboxInfo &sandbox, const QString &folder)
{
    QStringList spellings{QDir::cleanPath(folder)};
    if (!sandbox.remote)
        spellings << withLinksResolved(folder);
    spellings.removeDuplicates();
    return spellings;
}

bool liesIn(const QString &folder, const QString &path)
{
    return (path + '/').startsWith(folder.endsWith('/') ? folder : folder + '/');
}

bool liesInAny(const QStringList &folders, const QString &path)
{
    return std::ranges::any_of(folders, [&](const QString &folder) { return liesIn(folder, path); });
}

QString literal(const QString &path)
{
    return QString::fromStdString(layout::literalPattern(path.toStdString()));
}

layout::PathPatterns compiled(const QStringList &patterns)
{
    return layout::PathPatterns(toWire(patterns));
}

bool matchesExactly(const layout::PathPatterns &patterns, const QString &path)
{
    const std::string text = path.toStdString();
    return patterns.covers(text, layout::parentOf(text));
}

// The patterns that match in a folder what this one matches there, and nothing elsewhere.
QStringList confined(const QString &pattern, const QString &folder)
{
    if (liesIn(literal(folder), pattern))
        return {pattern};
    const QStringList names = namesIn(pattern);
    QStringList patterns;
    for (qsizetype used = 1; used <= names.size(); ++used) {
        if (matchesExactly(compiled({'/' + names.first(used).join('/')}), folder))
            patterns << QDir::cleanPath(literal(folder) + '/' +
                                        names.mid(names[used - 1] == "**" ? used - 1 : used).join('/'));
    }
    return patterns;
}

bool holdsPrograms(const QString &topName)
{
    static const QStringList names{"bin", "lib", "lib32", "lib64", "sbin"};
    return names.contains(topName);
}

// Whether hiding what it matches leaves programs working: /etc/hosts, but not /etc/**, /usr/lib or /**/*.so.
bool sparesSystem(const QString &pattern)
{
    static const QStringList needed{"dev", "proc", "sys", "usr"};
    static const QRegularExpression twoPlainNames(R"(^(/[^/*?[]+){2}(/|\z))");
    const QString top = namesIn(pattern).value(0);
    return pattern.contains(twoPlainNames) && !holdsPrograms(top) && !needed.contains(top);
}

} // namespace

RulePath::RulePath(const SandboxInfo &sandbox, const QString &path) : m_sandbox(sandbox)
{
    QString absolute = path.startsWith('/') ? path : sandbox.workspace + '/' + path;
    if (!sandbox.origin.isEmpty() && !liesIn(sandbox.workspace, absolute) &&
        liesIn(sandbox.origin, QDir::cleanPath(absolute)))
        absolute = sandbox.workspace + QDir::cleanPath(absolute).mid(sandbox.origin.size());
    m_written = QDir::cleanPath(absolute);
    if (sandbox.remote || m_written.size() > PATH_MAX) {
        m_targets << m_written;
        return;
    }
    // `link/..` leads to different places for the kernel and for a program that tidies the path first.
    m_targets << withLinksResolved(m_written);
    if (absolute.contains("..") && absolute.size() <= PATH_MAX)
        m_targets << withLinksResolved(absolute);
}

bool RulePath::isInWorkspace() const
{
    const QStringList workspaces = spellingsOf(m_sandbox, m_sandbox.workspace);
    return std::ranges::all_of(m_targets, [&](const QString &path) { return liesInAny(workspaces, path); });
}

bool RulePath::mayExist() const
{
    return m_sandbox.remote || QFileInfo::exists(m_targets.last());
}

QString RulePath::suggestedPattern(bool alone) const
{
    const QString &target = m_targets.first();
    const QString path =
        isInWorkspace() ? QDir(spellingsOf(m_sandbox, m_sandbox.workspace).last()).relativeFilePath(target)
                        : target;
    if (path.contains('*') || path.startsWith('~'))
        return {};
    const qsizetype slash = path.lastIndexOf('/');
    QString pattern = alone || slash == 0 ? path : slash < 0 ? "./*" : path.left(slash) + "/**";
    if (!path.startsWith('/'))
        pattern = exactSpelling(pattern);
    else if (!QFileInfo::exists('/' + namesIn(path).value(0)) || holdsPrograms(namesIn(path).value(0)) ||
             m_sandbox.remote)
        pattern.prepend('/'); // or it could also be read as starting at the workspace
    return PathRule(m_sandbox, pattern, PathRule::Kind::Allow).matches(*this) ? pattern : QString();
}

PathRule::PathRule(const SandboxInfo &sandbox, const QString &pattern, Kind kind)
    : m_kind(kind), m_workspaces(spellingsOf(sandbox, sandbox.workspace))
{
    if (!sandbox.origin.isEmpty())
        m_workspaces << sandbox.origin;
    for (const Mount &mount : sandbox.mounts)
        m_mounts += spellingsOf(sandbox, mount.path);

    const bool denies = kind == Kind::Deny;
    const QString plain = plainSpelling(pattern);
    const bool isOnlyGlob = !denies && hasEscapes(pattern);
    if (!isOnlyGlob)
        add(plain, false);
    for (const QString &spelling : globSpellings(pattern, !denies)) {
        if (spelling != plain || isOnlyGlob)
            add(spelling, !denies);
    }
    m_patterns.removeDuplicates();
    m_matcher = compiled(m_patterns);

    QStringList anywhere;
    for (const QString &name : std::as_const(m_names))
        anywhere << "/**/" + name;
    m_outsideMatcher = compiled(anywhere);
}

void PathRule::add(const QString &spelling, bool onlyInWorkspace)
{
    QString pattern = spelling.endsWith('/') ? spelling + "**" : spelling;
    if (pattern.startsWith("~/")) {
        addAbsolute(literal(QDir::homePath()) + pattern.mid(1), onlyInWorkspace);
        return;
    }
    if (pattern.startsWith('/')) {
        addAbsolute(pattern, onlyInWorkspace);
        if (pattern.startsWith("//") || (m_kind != Kind::Deny && startsAtRoot(pattern)))
            return;
        onlyInWorkspace = true;
    } else if (m_kind != Kind::Allow && spelling != "." && !spelling.chopped(1).contains('/')) {
        m_names << pattern;
        pattern.prepend("**/");
    }
    for (const QString &workspace : std::as_const(m_workspaces))
        addAbsolute(literal(workspace) + '/' + pattern, onlyInWorkspace);
}

void PathRule::addAbsolute(const QString &pattern, bool onlyInWorkspace)
{
    const QString clean = QDir::cleanPath(pattern);
    if (!onlyInWorkspace)
        m_patterns << clean;
    for (const QString &workspace : std::as_const(m_workspaces)) {
        for (const QString &inside : confined(clean, workspace)) {
            for (const QString &spelling : std::as_const(m_workspaces))
                m_patterns << literal(spelling) + inside.mid(literal(workspace).size());
        }
    }
}

// /tmp/** means the folder that there is; /src/** and /lib/** mean the project's.
bool PathRule::startsAtRoot(const QString &spelling) const
{
    const QString name = namesIn(spelling).value(0);
    const auto startsThere = [&](const QString &folder) { return liesIn('/' + name, literal(folder)); };
    return std::ranges::any_of(m_workspaces + m_mounts, startsThere) ||
           (!holdsPrograms(name) && QFileInfo::exists('/' + name));
}

bool PathRule::matches(const RulePath &path) const
{
    if (m_kind == Kind::Allow)
        return std::ranges::all_of(path.m_targets,
                                   [&](const QString &target) { return matchesExactly(m_matcher, target); });
    return std::ranges::any_of(path.m_targets + QStringList{path.m_written}, [&](const QString &spelling) {
        // The names of the folders above the workspace do not count.
        const std::string text = spelling.toStdString();
        return m_matcher.covers(text) ||
               (!liesInAny(m_workspaces, spelling) && m_outsideMatcher.covers(text));
    });
}

bool PathRule::reaches(const QStringList &otherFolders) const
{
    return std::ranges::any_of(m_workspaces + m_mounts + otherFolders, [&](const QString &folder) {
        return (m_kind != Kind::Allow && m_matcher.covers(folder.toStdString())) ||
               std::ranges::any_of(
                   m_patterns, [&](const QString &pattern) { return !confined(pattern, folder).isEmpty(); });
    });
}

QStringList PathRule::sandboxPatterns() const
{
    const auto coversWorkspace = [&](const QString &pattern) {
        return std::ranges::any_of(m_workspaces, [&](const QString &workspace) {
            return compiled({pattern}).covers((workspace + "/\1").toStdString());
        });
    };
    QStringList patterns;
    for (const QString &pattern : m_patterns) {
        if (sparesSystem(pattern)) {
            patterns << pattern;
            continue;
        }
        for (const QString &folder : m_workspaces + m_mounts)
            patterns += compiled({pattern}).covers(folder.toStdString()) ? QStringList{literal(folder)}
                                                                         : confined(pattern, folder);
    }
    for (const QString &name : m_names) {
        for (const QString &mount : m_mounts) {
            const QString pattern = QDir::cleanPath(literal(mount) + "/**/" + name);
            if (!coversWorkspace(pattern))
                patterns << pattern;
        }
    }
    // Read(src/**) and Read(**/*.*) are how people say that the tool need not ask. They single out no secret.
    if (m_kind == Kind::Reveal)
        patterns.removeIf([&](const QString &pattern) {
            return coversWorkspace(pattern) ||
                   compiled({pattern.mid(pattern.lastIndexOf('/'))}).covers("/\1.\1");
        });
    return patterns;
}

} // namespace paddock
