# These drive the real `hone` with workers behind relays, an ssh server and a Slurm cluster.
foreach(name IN ITEMS tst_remote tst_ssh tst_slurm)
    hone_add_project_test(${name} ${name}.py
                          ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/project)
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
