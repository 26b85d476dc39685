#pragma once

#include "sandbox/SandboxInfo.h"
#include "sandbox/layout/PathPatterns.h"

#include <QStringList>

namespace paddock {

// A path that a call names, however it is spelt: relative or absolute, with .. or through symlinks.
class RulePath {
public:
    RulePath(const SandboxInfo &sandbox, const QString &path);

    bool isInWorkspace() const;
    bool mayExist() const;
    // A pattern for this file and its neighbours, or with `alone` for only itself; empty if there is none.
    QString suggestedPattern(bool alone) const;

private:
    friend class PathRule;

    const SandboxInfo &m_sandbox;
    QString m_written;
    QStringList m_targets;
};

// The pattern of a rule about files. Where it can be read in several ways, a deny rule takes them all,
// and an allow rule takes only those that stay in the workspace, besides the plainest.
class PathRule {
public:
    enum class Kind : uint8_t {
        Allow,  // where the path leads must match
        Deny,   // any spelling may match, or a folder above; a pattern without a slash matches at any depth
        Reveal, // read as Allow, but at any depth as Deny, and only if it picks files by their names
    };

    PathRule(const SandboxInfo &sandbox, const QString &pattern, Kind kind);

    bool matches(const RulePath &path) const;
    // Whether it could match in the workspace, a mount or one of these folders.
    bool reaches(const QStringList &otherFolders) const;
    // Absolute patterns, for layout::PathPatterns::covers(). They spare what programs need in order to run.
    QStringList sandboxPatterns() const;

private:
    void add(const QString &spelling, bool onlyInWorkspace);
    void addAbsolute(const QString &pattern, bool onlyInWorkspace);
    bool startsAtRoot(const QString &spelling) const;

    Kind m_kind;
    QStringList m_workspaces; // as written, and resolved
    QStringList m_mounts;
    QStringList m_patterns;
    QStringList m_names; // that match at any depth
    layout::PathPatterns m_matcher;
    layout::PathPatterns m_outsideMatcher;
};

} // namespace paddock
