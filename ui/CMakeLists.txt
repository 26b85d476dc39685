paddock_sources(sources .)
add_library(paddock_ui STATIC ${sources})
paddock_qt_target(paddock_ui)
paddock_resources(paddock_ui ui)
target_precompile_headers(paddock_ui PRIVATE ${PADDOCK_CORE_HEADERS} ${PADDOCK_WIDGET_HEADERS})
target_link_libraries(paddock_ui
    PUBLIC paddock_core Qt6::Widgets Qt6::DBus Qt6::WebEngineWidgets Qt6::WebChannel ${SYNTAX_HIGHLIGHTING}
    PRIVATE Qt6::Svg PkgConfig::vterm)
