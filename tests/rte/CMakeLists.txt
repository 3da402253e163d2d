# Plain MPI programs, built once for each MPI. What does not depend on mpi.h is compiled only once.
add_library(rte_reference STATIC
  reference/buffer.cpp reference/case.cpp reference/element.cpp reference/peer_problem.cpp
  reference/problem.cpp)
target_include_directories(rte_reference PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(rte_reference PRIVATE -O2)  # most of the tests' time is spent here
set_target_properties(rte_reference PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

# The test bodies compile several times faster unoptimised, which takes precompiled headers of its own.
add_library(rte_common_tests OBJECT support/main.cpp collectives_test.cpp datatypes_test.cpp)
target_link_libraries(rte_common_tests PUBLIC rte_reference GTest::gtest)
target_compile_options(rte_common_tests PUBLIC -O0)
target_precompile_headers(rte_common_tests PRIVATE <algorithm> <deque> <filesystem> <gtest/gtest.h>)

foreach(family IN LISTS OPENHCOLL_MPIS)
  add_library(rte_support_${family} STATIC
    support/call.cpp support/communicators.cpp support/invoke.cpp support/job.cpp support/predefined.cpp
    support/random_types.cpp support/types.cpp)
  target_link_libraries(rte_support_${family} PUBLIC rte_reference mpi_${family} running_runtime
                                              PRIVATE GTest::gtest)
  target_compile_options(rte_support_${family} PRIVATE -O0)
  target_precompile_headers(rte_support_${family} REUSE_FROM rte_common_tests)

  add_executable(mpi_test_${family}
    communicators_test.cpp differential_test.cpp guest_test.cpp habits_test.cpp heap_test.cpp intercomm_test.cpp
    limits_test.cpp neighbors_test.cpp offload_test.cpp packing_test.cpp
    progress_test.cpp requests_test.cpp churn_test.cpp spawn_test.cpp threads_test.cpp)
  target_link_libraries(mpi_test_${family} PRIVATE rte_common_tests rte_support_${family})
  target_precompile_headers(mpi_test_${family} REUSE_FROM rte_common_tests)
  add_dependencies(mpi_test_${family} hcoll-run openhcoll-preload)

  add_executable(every_collective_${family} programs/every_collective.cpp)
  target_link_libraries(every_collective_${family} PRIVATE rte_support_${family})

  add_executable(signals_${family} programs/signals.cpp)
  target_link_libraries(signals_${family} PRIVATE mpi_${family} ${CMAKE_DL_LIBS})

  include(runs/suites.cmake)
  include(runs/switches.cmake)
  include(runs/survival.cmake)
  include(runs/adapters.cmake)
  include(runs/guest.cmake)
  include(runs/heap.cmake)
  include(runs/networks.cmake)
  include(runs/verbs.cmake)
  include(runs/languages.cmake)
  include(runs/hosts.cmake)
  include(runs/threads_and_gpu.cmake)
  include(runs/diagnosis.cmake)
  include(runs/left_to_host.cmake)
  include(runs/reports.cmake)
endforeach()
