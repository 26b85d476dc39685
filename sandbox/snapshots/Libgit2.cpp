#include "sandbox/snapshots/Libgit2.h"

#include <QLibrary>

namespace paddock {

namespace {

QFunctionPointer resolveInLibgit2(const char *name)
{
    QLibrary library("git2", LIBGIT2_SOVERSION);
    const QFunctionPointer function = library.resolve(name);
    if (!function)
        qFatal("Paddock needs libgit2 %s. %s", LIBGIT2_SOVERSION, qPrintable(library.errorString()));
    return function;
}

} // namespace

QFunctionPointer libgit2Function(const char *name)
{
    [[maybe_unused]] static const int started =
        reinterpret_cast<decltype(&git_libgit2_init)>(resolveInLibgit2("git_libgit2_init"))();
    return resolveInLibgit2(name);
}

} // namespace paddock
