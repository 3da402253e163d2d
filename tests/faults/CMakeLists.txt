# Failures at the start and the end of a job. The label is not "unit": a sanitizer's own wrappers
# would hide from faults.c who is calling.
add_library(faults SHARED faults.c)
target_include_directories(faults PRIVATE ${PROJECT_SOURCE_DIR} ${UCX_INCLUDE_DIRS})
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(faults PROPERTIES C_VISIBILITY_PRESET default)

add_executable(faults_test end_test.cpp isolation.cpp process_host.cpp start_test.cpp)
target_include_directories(faults_test PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(faults_test PRIVATE faults openhcoll GTest::gtest_main)
target_compile_options(faults_test PRIVATE -O0)
target_precompile_headers(faults_test PRIVATE <algorithm> <filesystem> <fstream> <gtest/gtest.h>)
foreach(part IN ITEMS "start;-End.*" "end;End.*")
  list(POP_FRONT part name)
  add_test(NAME faults.${name} COMMAND faults_test --gtest_filter=${part})
  set_tests_properties(faults.${name} PROPERTIES LABELS faults TIMEOUT 900 PROCESSORS 2)
endforeach()
