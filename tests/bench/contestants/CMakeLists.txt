# The programs that the benchmark times. A project of its own: Hone needs no vendor library.
cmake_minimum_required(VERSION 3.25)
project(HoneContestants LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
add_compile_options(-O3 -march=native -Wall -Wextra)
include_directories(${PROJECT_SOURCE_DIR}/../../..)

add_library(contest STATIC contest.cpp problem.cpp)
target_link_libraries(contest PUBLIC ${CMAKE_DL_LIBS})
foreach(name blas exported onednn)
    add_executable(${name} ${name}.cpp)
    target_link_libraries(${name} PRIVATE contest)
endforeach()

# PEERS is the prefix that holds the vendor libraries, and whatever they depend on.
target_include_directories(onednn SYSTEM PRIVATE ${PEERS}/include)
target_link_libraries(onednn PRIVATE ${PEERS}/lib/libdnnl.so)
target_link_options(onednn PRIVATE LINKER:--allow-shlib-undefined)
set_target_properties(blas onednn PROPERTIES BUILD_RPATH ${PEERS}/lib)
