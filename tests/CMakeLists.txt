# Each tst_*.cpp under db/ and engine/ is one Qt Test program; support/ holds what they share.
set(CMAKE_AUTOMOC ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# Tests spend their time in the libraries, so optimising them costs more than it saves.
add_compile_options(-O0)
add_compile_definitions(HONE_ONNX_CASES="/usr/share/libonnx-testdata/data")

set(HONE_SAMPLES ${PROJECT_SOURCE_DIR}/../shared/data CACHE PATH
    "Real models and logs, in onnx/ and tvm-logs/; the tests that read them skip without them")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(hone_test_support STATIC ${support_sources})
target_link_libraries(hone_test_support PUBLIC hone_engine Qt6::Test PRIVATE onnx)
target_compile_definitions(hone_test_support PUBLIC
    HONE_EXECUTABLE="${PROJECT_BINARY_DIR}/bin/hone"
    HONE_SAMPLES="${HONE_SAMPLES}"
    HONE_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
hone_unite_folders(hone_test_support)

# Vulkan's loader offers only lavapipe, so that a machine's GPU makes no difference.
# Tests run side by side, so their workers neither queue for the machine nor report it busy.
set(test_environment HONE_TIMING_LOCK=off QT_QPA_PLATFORM=offscreen VK_LOADER_DRIVERS_SELECT=lvp*)

function(hone_add_test source)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE hone_test_support ${ARGN})
    add_dependencies(${name} hone)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${test_environment}")
endfunction()

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS db/tst_*.cpp engine/tst_*.cpp)
foreach(source IN LISTS test_sources)
    hone_add_test(${source})
endforeach()
add_subdirectory(gui)
add_subdirectory(reliability)
add_subdirectory(project)
add_subdirectory(workers)
add_subdirectory(fuzz)

add_executable(hone_soak soak/soak.cpp)
target_link_libraries(hone_soak PRIVATE hone_test_support)
add_test(NAME short_soak COMMAND hone_soak --cpu 3 --vulkan 3 --hard-cpu 3 --hard-vulkan 3)
set_tests_properties(short_soak PROPERTIES TIMEOUT 600 ENVIRONMENT "${test_environment}")

add_executable(bench_search EXCLUDE_FROM_ALL bench/search/attempt.cpp bench/search/bench_search.cpp)
target_link_libraries(bench_search PRIVATE hone_test_support)
