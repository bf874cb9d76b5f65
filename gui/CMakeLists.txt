set(CMAKE_AUTOMOC ON)
add_compile_options(${HONE_GUI_OPTIMISATION})

# Everything but main() is a library, so that tests drive the same window as users do.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
list(FILTER sources EXCLUDE REGEX "/gui/main\\.cpp$")
add_library(hone_gui STATIC ${sources})
target_link_libraries(hone_gui PUBLIC hone_engine Qt6::Widgets
                      PRIVATE QCustomPlotQt6::QCustomPlotQt6 Qt6::PrintSupport Qt6::Svg
                              ${GIT2_LIBRARY})
hone_unite_folders(hone_gui)

# The manual that F1 shows. The pictures are apart, since they take longer to compile.
set(root ${PROJECT_SOURCE_DIR})
file(GLOB pages CONFIGURE_DEPENDS ${root}/docs/*.md)
file(GLOB pictures CONFIGURE_DEPENDS ${root}/docs/images/*.png)
qt_add_resources(hone_gui manual PREFIX /manual BASE ${root}
                 FILES ${pages} ${root}/README.md ${root}/CHANGELOG.md ${root}/CONTRIBUTING.md)
qt_add_resources(hone_gui manual_pictures PREFIX /manual BASE ${root} FILES ${pictures})

add_executable(hone-gui main.cpp)
target_link_libraries(hone-gui PRIVATE hone_gui)
target_compile_definitions(hone-gui PRIVATE HONE_VERSION="${PROJECT_VERSION}")
add_dependencies(hone-gui hone) # Its workers.
