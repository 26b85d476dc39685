# Code that both sides of the pipe use. It has no Qt, so that the guest can run in any Linux image.
paddock_sources(portable protocol layout snapshots/scan guard warden)
add_library(paddock_portable STATIC ${portable})
# Only SHA-256 is taken from it, and loading the shared library would slow every start.
target_link_libraries(paddock_portable PUBLIC -l:libcrypto.a)
target_link_options(paddock_portable INTERFACE LINKER:--exclude-libs,libcrypto.a)

paddock_sources(guest guest)
add_executable(paddock-guest ${guest})
target_link_libraries(paddock-guest PRIVATE paddock_portable -l:libseccomp.a -static)

paddock_sources(sources .)
list(FILTER sources EXCLUDE REGEX "/sandbox/(\\./)?(guest|protocol|layout|snapshots/scan|guard|warden)/")
add_library(paddock_sandbox STATIC ${sources})
paddock_qt_target(paddock_sandbox)
target_precompile_headers(paddock_sandbox PRIVATE ${PADDOCK_CORE_HEADERS})
target_link_libraries(paddock_sandbox
    PUBLIC paddock_base Qt6::Network paddock_portable
    PRIVATE PkgConfig::sqlite3 PkgConfig::libzstd)
add_dependencies(paddock_sandbox paddock-guest)
