set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_compile_options(-O0)
add_custom_target(tests)

# An empty home folder keeps a developer's own skills and settings out of the tests.
set(home ${PROJECT_BINARY_DIR}/tests/home)
file(MAKE_DIRECTORY ${home})
set(environment PADDOCK_SOURCE_DIR=${PROJECT_SOURCE_DIR} QTEST_DISABLE_STACK_DUMP=1 HOME=${home})
if(PADDOCK_SANITIZERS)
    list(APPEND environment QTEST_FUNCTION_TIMEOUT=1200000
         LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp:print_suppressions=0)
endif()

# support/<layer> serves the tests of that layer and of those above it.
function(paddock_test_support layer)
    paddock_sources(sources support/${layer})
    add_library(support_${layer} STATIC ${sources})
    paddock_qt_target(support_${layer})
    target_link_libraries(support_${layer} PUBLIC paddock_${layer} Qt6::Test ${ARGN})
    target_precompile_headers(support_${layer} PRIVATE ${PADDOCK_CORE_HEADERS} <QSignalSpy> <QTest>)
endfunction()

paddock_test_support(sandbox)
paddock_test_support(core support_sandbox)
paddock_test_support(ui support_core)
target_precompile_headers(support_ui PRIVATE ${PADDOCK_WIDGET_HEADERS})

function(paddock_test_program source layer)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    paddock_qt_target(${name})
    target_link_libraries(${name} PRIVATE support_${layer})
    target_precompile_headers(${name} REUSE_FROM support_${layer})
    # A shared precompiled header needs the same code model as the library that made it.
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${name} PRIVATE -fPIC)
endfunction()

# Each <folder>/**/NameTest.cpp is one program and one test, labelled with its folder.
function(paddock_tests folder layer)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*Test.cpp)
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        paddock_test_program(${source} ${layer})
        add_dependencies(${name} ${ARGN})
        add_dependencies(tests ${name})
        add_test(NAME ${name} COMMAND ${name})
        set_tests_properties(${name} PROPERTIES LABELS ${folder} TIMEOUT 1200 ENVIRONMENT "${environment}")
        if(layer STREQUAL ui)
            # Two windows on one display would take each other's focus.
            set_tests_properties(${name} PROPERTIES RESOURCE_LOCK display)
            # Chromium deletes with wrong sizes, and it, fontconfig and Mesa keep memory until the end.
            set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT ASAN_OPTIONS=new_delete_type_mismatch=0:detect_leaks=0)
        endif()
    endforeach()
endfunction()

paddock_tests(sandbox sandbox paddock-guest)
paddock_tests(core core paddock-script)
paddock_tests(e2e core paddock)
paddock_tests(ui ui paddock-script)
# Each starts a cluster, which takes both cores of a small machine.
set_tests_properties(ContractTest KubernetesTest PROPERTIES RUN_SERIAL ON)

# Benchmarks and other programs that ./dev builds on request. Those named here open the window.
file(GLOB programs CONFIGURE_DEPENDS bench/*.cpp)
foreach(source IN LISTS programs)
    if(source MATCHES "/(WindowBench|EmptyWindow|Screenshots)\\.cpp$")
        paddock_test_program(${source} ui)
    else()
        paddock_test_program(${source} core)
    endif()
endforeach()

add_library(kill_at_sync MODULE support/preload/KillAtSync.cpp)
set_target_properties(kill_at_sync PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(support_core kill_at_sync)

# The parsers are compiled again here with coverage, and take the place of the libraries' copies.
set(root ${PROJECT_SOURCE_DIR})
file(GLOB parsers CONFIGURE_DEPENDS
     ${root}/sandbox/protocol/*.cpp ${root}/sandbox/snapshots/scan/Encoding.cpp ${root}/sandbox/snapshots/scan/Tree.cpp
     ${root}/core/policy/Shell*.cpp ${root}/core/policy/Wrappers.cpp ${root}/core/exchange/*.cpp
     ${root}/core/text/Patch.cpp ${root}/core/agents/inside/RequestCheck.cpp ${root}/core/agents/inside/AcpCall.cpp
     ${root}/core/net/SseParser.cpp ${root}/base/OrderedJson.cpp ${root}/core/providers/ReplyReader.cpp
     ${root}/core/providers/*Messages.cpp ${root}/core/providers/*Completions.cpp ${root}/core/providers/*Responses.cpp)
add_executable(Fuzz fuzz/Fuzz.cpp ${parsers})
target_link_libraries(Fuzz PRIVATE paddock_core -fsanitize=fuzzer,address,undefined)
target_compile_options(Fuzz PRIVATE -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr,function
                                    -fno-sanitize-recover=all -gline-tables-only)
target_precompile_headers(Fuzz PRIVATE ${PADDOCK_CORE_HEADERS})
