foreach(test IN ITEMS tst_gui_models tst_workbench)
    hone_add_test(${CMAKE_CURRENT_SOURCE_DIR}/${test}.cpp hone_gui)
endforeach()
add_dependencies(tst_workbench hone)

add_executable(take_picture take_picture.cpp)
target_link_libraries(take_picture PRIVATE hone_test_support hone_gui)
add_custom_target(workbench_picture
    COMMAND ${CMAKE_COMMAND} -E env QT_QPA_PLATFORM=offscreen $<TARGET_FILE:take_picture>
            ${PROJECT_SOURCE_DIR}/docs/images/workbench.png
    DEPENDS take_picture hone
    VERBATIM)
