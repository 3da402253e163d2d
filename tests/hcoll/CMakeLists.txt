# libhcoll under a small host of our own. The host's PMPI_ functions are found by name.
add_executable(libhcoll_test
  host/job.cpp host/mpi.cpp host/types.cpp collectives_test.cpp datatypes_test.cpp lifecycle_test.cpp)
target_include_directories(libhcoll_test PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(libhcoll_test PRIVATE hcoll GTest::gtest_main Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(libhcoll_test PRIVATE
  CORE_FILE="$<TARGET_FILE:openhcoll>" SHIM_FILE="$<TARGET_FILE:openhcoll-preload>")
target_compile_options(libhcoll_test PRIVATE -O0)
target_precompile_headers(libhcoll_test REUSE_FROM rte_common_tests)
set_target_properties(libhcoll_test PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(libhcoll_test openhcoll-preload)
add_test(NAME libhcoll.hosts COMMAND libhcoll_test --gtest_brief=1)

if(OPENHCOLL_SANITIZE)
  set(sanitizers -fsanitize=${OPENHCOLL_SANITIZE})
endif()
add_test(NAME libhcoll.probes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/probes.sh
  ${PROJECT_SOURCE_DIR}/include $<TARGET_FILE_DIR:hcoll> ${CMAKE_C_COMPILER} ${sanitizers})
set_tests_properties(libhcoll.hosts libhcoll.probes PROPERTIES LABELS "libhcoll;sanitize" TIMEOUT 600)
