# A project of its own, with only what lies under the fast path, for two builds that would be slow
# or need more libraries for the whole product: under ThreadSanitizer, and for another processor.
# scripts/test-memory-order runs both.
cmake_minimum_required(VERSION 3.22)
project(OpenHcollMemoryOrder LANGUAGES CXX)
cmake_path(SET top NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
include(${top}/cmake/Toolchain.cmake)
include_directories(${top} ${top}/include)

# Compiled as one file: most of the time would go into the standard headers.
file(GLOB sources CONFIGURE_DEPENDS ${top}/progress/*.cpp ${top}/progress/engine/*.cpp ${top}/progress/transport/shm/*.cpp ${top}/base/*.cpp)
add_library(node_transport OBJECT ${sources} ${top}/algos/schedule.cpp ${top}/kernels/copy.cpp
                                  ${top}/kernels/instruction_set.cpp ${top}/kernels/stream.cpp
                                  ${top}/kernels/pack.cpp ${top}/kernels/packed_view.cpp ${top}/kernels/typemap.cpp)
set_target_properties(node_transport PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(memory_order_test ${top}/tests/progress/ranks_as_threads_test.cpp)
target_link_libraries(memory_order_test PRIVATE node_transport)
# Ranks on one node never call libnuma, which a cross compiler does not come with.
target_link_options(memory_order_test PRIVATE -no-pie LINKER:--gc-sections
                    LINKER:--unresolved-symbols=ignore-in-object-files)

if(CMAKE_CROSSCOMPILING)
  set(transport_tests ${top}/tests/progress/random_traffic_test.cpp ${top}/tests/progress/single_copy_test.cpp
                      ${top}/tests/progress/transport_test.cpp)
  target_sources(memory_order_test PRIVATE ${top}/kernels/reduce.cpp ${top}/kernels/half_precision.cpp
    ${top}/tests/kernels/kernels_test.cpp ${transport_tests})
  set_source_files_properties(${top}/kernels/reduce.cpp PROPERTIES COMPILE_OPTIONS -O3)
  set_source_files_properties(${top}/tests/kernels/kernels_test.cpp
                              ${transport_tests} PROPERTIES COMPILE_OPTIONS -Og)

  set(GOOGLETEST_SOURCE /usr/src/googletest/googletest CACHE PATH "GoogleTest's source")
  add_library(gtest STATIC ${GOOGLETEST_SOURCE}/src/gtest-all.cc ${GOOGLETEST_SOURCE}/src/gtest_main.cc)
  target_include_directories(gtest SYSTEM PUBLIC ${GOOGLETEST_SOURCE}/include ${GOOGLETEST_SOURCE})
  target_compile_options(gtest PRIVATE -O0 -w)
  target_link_libraries(memory_order_test PRIVATE gtest)
else()
  find_package(GTest REQUIRED)
  target_link_libraries(memory_order_test PRIVATE GTest::gtest_main)
endif()
