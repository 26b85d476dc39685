#pragma once

#include <QString>

// Finds the programs that Paddock runs outside a sandbox. PATH often leads into a workspace, as with an
// activated .venv, and what an agent puts there must not be taken for bwrap or git. For core's thread.
namespace paddock {

// For as long as this process lives.
void distrustProgramsIn(const QString &folder);

QString trustedSearchPath();
// Empty when there is none. A name with a slash is taken as it is. The archive's own rg and esbuild come
// first.
QString findHostProgram(const QString &name);

} // namespace paddock
