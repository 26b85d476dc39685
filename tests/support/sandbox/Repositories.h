#pragma once

#include <QStringList>

namespace paddock::test {

// A way in which a workspace and its repositories can lie. The script runs in a GuardedTest's folder.
struct RepositoryShape {
    const char *name;
    const char *script;
    const char *workspace = "work";
};

const QList<RepositoryShape> &repositoryShapes();
const RepositoryShape &repositoryShape(const QString &name);

} // namespace paddock::test
