paddock_sources(helper script/helper)
add_executable(paddock-script ${helper})
target_include_directories(paddock-script SYSTEM PRIVATE ${QUICKJS_INCLUDE_DIR})
target_link_libraries(paddock-script PRIVATE paddock_portable ${QUICKJS_LIBRARY} PkgConfig::libseccomp)

add_executable(paddock-keyring providers/keyring/main.cpp)
target_link_libraries(paddock-keyring PRIVATE qt6keychain Qt6::Core)

paddock_sources(sources .)
list(FILTER sources EXCLUDE REGEX "/core/(\\./)?(script/helper|providers/keyring)/")
add_library(paddock_core STATIC ${sources})
paddock_qt_target(paddock_core)
paddock_resources(paddock_core core)
target_precompile_headers(paddock_core PRIVATE ${PADDOCK_CORE_HEADERS})
target_compile_definitions(paddock_core PUBLIC PADDOCK_VERSION="${PROJECT_VERSION}")
target_link_libraries(paddock_core
    PUBLIC paddock_sandbox
    PRIVATE PkgConfig::libcurl yaml-cpp PkgConfig::libcmark-gfm cmark-gfm-extensions)
add_dependencies(paddock_core paddock-script paddock-keyring)
