# These drive the real programs, the window among them.
hone_add_test(tst_survival.cpp)
target_sources(tst_survival PRIVATE sandbox.cpp)
target_compile_definitions(tst_survival PRIVATE HONE_GUI_EXECUTABLE="$<TARGET_FILE:hone-gui>")
add_dependencies(tst_survival hone-gui)

add_executable(bench_store EXCLUDE_FROM_ALL bench_store.cpp)
target_link_libraries(bench_store PRIVATE hone_test_support)
