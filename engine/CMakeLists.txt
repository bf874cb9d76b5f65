set(resource_dir ${PROJECT_SOURCE_DIR}/resources)
file(GLOB resources CONFIGURE_DEPENDS RELATIVE ${resource_dir}
     ${resource_dir}/hone.svg ${resource_dir}/workloads/* ${resource_dir}/runtime/*)
list(TRANSFORM resources PREPEND ${resource_dir}/ OUTPUT_VARIABLE resource_paths)
add_custom_command(
    OUTPUT embedded_files.cpp
    COMMAND ${CMAKE_COMMAND} -DROOT=${resource_dir} "-DFILES=${resources}"
            -DOUTPUT=embedded_files.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/support/embed.cmake
    DEPENDS ${resource_paths} support/embed.cmake
    VERBATIM)
# Apart from the engine, whose objects would otherwise wait for every library that it links.
file(GLOB runtime_sources CONFIGURE_DEPENDS ${resource_dir}/runtime/*.c)
add_library(hone_resources OBJECT embedded_files.cpp ${runtime_sources})
target_link_libraries(hone_resources PRIVATE Vulkan::Headers)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/engine/(cli|support|timing)/")
add_library(hone_engine STATIC ${sources})
target_include_directories(hone_engine SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
set(shared_llvm "$<$<NOT:$<BOOL:$<TARGET_PROPERTY:HONE_STATIC_LLVM>>>:LLVM>")
target_link_libraries(hone_engine PUBLIC hone_db
                      PRIVATE hone_resources ${shared_llvm} onnx_proto ${XGBOOST_LIBRARY})
target_link_libraries(hone_engine PRIVATE Vulkan::Headers glslang::SPIRV glslang::glslang
                      glslang::glslang-default-resource-limits SPIRV-Tools-static ${CMAKE_DL_LIBS})
hone_unite_folders(hone_engine)
if(CMAKE_CXX_FLAGS MATCHES "sanitize=[^ ]*undefined")
    # glslang has no run-time type information, which this check needs.
    set_property(SOURCE backend/vulkan/spirv.cpp PROPERTY COMPILE_OPTIONS -fno-sanitize=vptr)
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(hone ${cli_sources})
target_link_libraries(hone PRIVATE hone_engine CLI11::CLI11)
hone_unite_folders(hone)

# The same program for `./dev bundle`. It holds the parts of LLVM that it uses, and finds its
# other libraries in ../lib.
llvm_map_components_to_libnames(llvm_parts orcjit passes debuginfodwarf mca
    X86CodeGen AArch64CodeGen ARMCodeGen X86Disassembler AArch64Disassembler ARMDisassembler)
add_executable(hone_portable EXCLUDE_FROM_ALL $<TARGET_OBJECTS:hone>)
target_link_libraries(hone_portable PRIVATE hone_engine ${llvm_parts})
target_link_options(hone_portable PRIVATE LINKER:--gc-sections,--as-needed,--disable-new-dtags)
set_target_properties(hone_portable PROPERTIES
    HONE_STATIC_LLVM ON LINKER_LANGUAGE CXX
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/../lib")
