paddock_sources(sources .)
add_library(paddock_base STATIC ${sources})
paddock_qt_target(paddock_base)
target_precompile_headers(paddock_base PRIVATE ${PADDOCK_CORE_HEADERS})
target_link_libraries(paddock_base
    PUBLIC Qt6::Core QCoro6::Coro tl::expected nlohmann_json::nlohmann_json
    PRIVATE PkgConfig::sqlite3)
