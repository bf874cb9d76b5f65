file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(hone_gui_test_support STATIC ${support_sources})
target_link_libraries(hone_gui_test_support PUBLIC hone_test_support hone_gui)
add_dependencies(hone_gui_test_support hone)
hone_unite_folders(hone_gui_test_support)

# One program holds all tests of the window, and CTest runs each file by itself.
file(GLOB test_sources CONFIGURE_DEPENDS tst_*.cpp)
add_executable(gui_tests gui_tests.cpp ${test_sources})
target_link_libraries(gui_tests PRIVATE hone_gui_test_support)
hone_unite_folders(gui_tests)
foreach(source IN LISTS test_sources)
    cmake_path(GET source STEM name)
    add_test(NAME ${name} COMMAND gui_tests ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${test_environment}")
endforeach()

foreach(program IN ITEMS bench_window take_pictures)
    add_executable(${program} EXCLUDE_FROM_ALL ${program}.cpp)
    target_link_libraries(${program} PRIVATE hone_gui_test_support)
    set_target_properties(${program} PROPERTIES AUTOMOC OFF)
endforeach()
add_custom_target(workbench_pictures
    COMMAND ${CMAKE_COMMAND} -E env QT_QPA_PLATFORM=offscreen $<TARGET_FILE:take_pictures>
            ${PROJECT_SOURCE_DIR}/docs/images
    VERBATIM)
