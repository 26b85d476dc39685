#pragma once

#include "sandbox/SandboxInfo.h"

#include <QStringList>

namespace paddock {

// A path that a call names, however it is spelt: relative or absolute, with .. or through symlinks.
// In a pattern, * matches within one name and ** any number of folders.
class RulePath {
public:
    RulePath(const SandboxInfo &sandbox, const QString &path);

    // Where the path leads must match. A relative pattern starts at the workspace.
    bool isAllowedBy(const QString &pattern) const;
    // Any spelling may match, or a folder above it; a pattern without a slash matches at any depth.
    bool isDeniedBy(const QString &pattern) const;

    bool isInWorkspace() const;
    bool mayExist() const;
    // A pattern for this file and its neighbours, or with `alone` for only itself; empty if there is none.
    QString suggestedPattern(bool alone) const;

private:
    bool matches(const QString &pattern, const QString &path) const;

    QStringList m_workspaces; // as written, and resolved
    QString m_written;
    QStringList m_targets;
    bool m_isRemote;
};

} // namespace paddock
