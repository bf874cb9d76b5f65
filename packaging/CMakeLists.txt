# What `cmake --install` copies, and the packages that CPack makes of it.
include(GNUInstallDirs)
set(share ${CMAKE_INSTALL_DATADIR})
set(doc ${CMAKE_INSTALL_DATAROOTDIR}/doc/hone)

# The window starts the `hone` beside it, and both hold their resources, so the tree can be moved.
install(TARGETS hone hone-gui)
# The same search path in the build tree too: CMake would reserve room there with an empty entry,
# which the loader takes for the working directory.
set_target_properties(hone hone-gui PROPERTIES
    INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

install(FILES desktop/hone-gui.desktop DESTINATION ${share}/applications)
install(FILES desktop/local.hone.workbench.metainfo.xml DESTINATION ${share}/metainfo)
install(FILES desktop/hone.xml DESTINATION ${share}/mime/packages)
install(FILES ../resources/hone.svg DESTINATION ${share}/icons/hicolor/scalable/apps)

foreach(program IN ITEMS hone hone-gui)
    install(FILES completion/hone.bash DESTINATION ${share}/bash-completion/completions
            RENAME ${program})
endforeach()
install(FILES completion/hone.zsh DESTINATION ${share}/zsh/site-functions RENAME _hone)
install(FILES completion/hone.fish DESTINATION ${share}/fish/vendor_completions.d)

configure_file(man/install.cmake.in install_manual.cmake @ONLY)
install(CODE "set(hone_program \"$<TARGET_FILE:hone>\")")
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/install_manual.cmake)

install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md ../LICENSE debian-run.txt DESTINATION ${doc})
install(FILES ../resources/runtime/LICENSE DESTINATION ${doc}/resources/runtime)
install(DIRECTORY ../docs DESTINATION ${doc})
# These are compiled into the programs, and their licences ask for a notice beside each copy.
foreach(package IN ITEMS glslang-dev libcli11-dev nlohmann-json3-dev spirv-tools)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${doc}/licences
            RENAME ${package} OPTIONAL)
endforeach()

set(CPACK_PACKAGE_NAME hone)
set(CPACK_PACKAGE_CONTACT "The Hone authors" CACHE STRING "The .deb's maintainer: NAME <ADDRESS>")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "auto-tuner for tensor programs")
set(CPACK_PACKAGE_DESCRIPTION [[
Hone generates schedules for a computation, compiles them for a CPU or a
Vulkan device, checks each against a reference, times it, and exports the
fastest as a C library that needs neither Hone nor LLVM.

This package has the command hone and the workbench hone-gui.]])
set(CPACK_PACKAGE_FILE_NAME hone-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian/adapt.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# That finds what is linked. Qt's X11 plugin comes with its library; the rest is named here.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "gcc | c-compiler, libc6-dev | libc-dev, binutils, fonts-dejavu-core")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "libvulkan1, mesa-vulkan-drivers | vulkan-icd, libvulkan-dev, qt6-wayland")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libopenblas0, openssh-client, slurm-client, cmake, pkgconf, python3-numpy, \
gcc-aarch64-linux-gnu, gcc-arm-none-eabi")
include(CPack)
