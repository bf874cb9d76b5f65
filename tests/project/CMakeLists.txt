# Tests of the project as a whole, in Python. Debian's interpreter is the one that sees its NumPy.
find_program(HONE_PYTHON python3 HINTS /usr/bin)

function(hone_add_project_test name script)
    cmake_parse_arguments(PARSE_ARGV 2 test "" "CASE" "ENVIRONMENT")
    add_test(NAME ${name} COMMAND ${HONE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${test_CASE})
    set(environment ${test_environment} ${test_ENVIRONMENT} HONE_BUILD=${PROJECT_BINARY_DIR}
                    PYTHONUTF8=1 PYTHONDONTWRITEBYTECODE=1)
    set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT "${environment}")
endfunction()

hone_add_project_test(tst_layers tst_layers.py)

# Debugging information and the sanitizers' tables name the checkout, and are not for shipping.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT CMAKE_CXX_FLAGS MATCHES "sanitize")
    hone_add_project_test(tst_install tst_install.py CASE Installed)
    hone_add_project_test(tst_install_deb tst_install.py CASE DebianPackage)
    # Both write to the build folder.
    set_tests_properties(tst_install tst_install_deb PROPERTIES RESOURCE_LOCK install)
endif()

hone_add_project_test(tst_docs tst_docs.py CASE BrokenPages)
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN ITEMS README.md CONTRIBUTING.md ${pages})
    cmake_path(GET page STEM name)
    hone_add_project_test(tst_docs_${name} tst_docs.py CASE Page ENVIRONMENT HONE_PAGE=${page})
endforeach()
