# These drive the real `hone` with workers behind relays, an ssh server and a Slurm cluster.
foreach(name IN ITEMS tst_remote tst_ssh tst_slurm)
    add_test(NAME ${name} COMMAND ${HONE_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py)
    set(environment ${test_environment} HONE_BUILD=${PROJECT_BINARY_DIR} PYTHONDONTWRITEBYTECODE=1
                    PYTHONUTF8=1 PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/project)
    set_tests_properties(${name} PROPERTIES
        TIMEOUT 600 ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
endforeach()
