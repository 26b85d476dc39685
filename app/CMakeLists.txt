paddock_sources(cli cli)
add_executable(paddock ${cli})
paddock_qt_target(paddock)
target_precompile_headers(paddock PRIVATE ${PADDOCK_CORE_HEADERS})
target_link_libraries(paddock PRIVATE paddock_core)

paddock_sources(gui gui)
add_executable(paddock-gui ${gui})
paddock_qt_target(paddock-gui)
target_link_libraries(paddock-gui PRIVATE paddock_ui)
target_link_options(paddock-gui PRIVATE LINKER:--export-dynamic-symbol=xkb_context_include_path_append)

include(${PROJECT_SOURCE_DIR}/cmake/Install.cmake)
