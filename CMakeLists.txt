cmake_minimum_required(VERSION 3.22)
project(OpenHcoll VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Hierarchical collectives over shared memory and UCX")

option(OPENHCOLL_TESTS "Build the tests (needs GoogleTest)" OFF)
option(OPENHCOLL_WERROR "Treat compiler warnings as errors" OFF)
set(OPENHCOLL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/BuildTime.cmake)
include(cmake/Layout.cmake)
include(cmake/Dependencies.cmake)
include(cmake/HostMpis.cmake)
include(cmake/Providers.cmake)

# Everything below the C API. Each folder adds its own sources.
add_library(openhcoll_core STATIC)
target_include_directories(openhcoll_core PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_include_directories(openhcoll_core PRIVATE ${PROJECT_BINARY_DIR}/providers)
target_compile_definitions(openhcoll_core PUBLIC OPENHCOLL_VERSION="${PROJECT_VERSION}")
target_include_directories(openhcoll_core SYSTEM PRIVATE ${UCX_INCLUDE_DIRS})  # loaded at run time
target_link_libraries(openhcoll_core PRIVATE PkgConfig::HWLOC PkgConfig::NUMA
                                     PUBLIC Threads::Threads)

foreach(folder base kernels progress hierarchy algos runtime rte tools)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(man)
add_subdirectory(packaging)

if(OPENHCOLL_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks)
endif()

openhcoll_precompile_in(${PROJECT_SOURCE_DIR})
