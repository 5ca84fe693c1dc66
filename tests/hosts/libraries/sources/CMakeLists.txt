cmake_minimum_required(VERSION 3.16)
project(weigh LANGUAGES CXX)
include($ENV{ASCEND_HOME_PATH}/compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake)

ascendc_library(kernels STATIC kernels.cpp)
ascendc_compile_definitions(kernels PRIVATE -DWEIGHT=100)

add_library(weigh SHARED host.cpp)
target_compile_options(weigh PRIVATE -O3 -fvisibility=default -Wall)
target_link_libraries(weigh PRIVATE kernels ascendcl tiling_api)
target_link_options(weigh PRIVATE -s -Wl,--gc-sections)
