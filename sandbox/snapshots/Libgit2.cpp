#include "sandbox/snapshots/Libgit2.h"

#include <QtGlobal>
#include <dlfcn.h>

namespace paddock {

void *libgit2Function(const char *name)
{
    static void *const library = [] {
        void *const opened = dlopen("libgit2.so." LIBGIT2_SOVERSION, RTLD_LAZY);
        if (!opened)
            qFatal("Install libgit2 %s, which Paddock needs for diffs. %s", LIBGIT2_SOVERSION, dlerror());
        reinterpret_cast<decltype(&git_libgit2_init)>(dlsym(opened, "git_libgit2_init"))();
        return opened;
    }();
    return dlsym(library, name);
}

} // namespace paddock
