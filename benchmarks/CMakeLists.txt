# The comparison builds its timer itself, for each library. This build of it is for the warnings
# and the linter.
if(openmpi IN_LIST OPENHCOLL_MPIS AND mpich IN_LIST OPENHCOLL_MPIS)
  add_executable(comparison_timer calls.c timer.c)
  target_link_libraries(comparison_timer PRIVATE mpi_openmpi)

  add_test(NAME benchmarks.compare
           COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/compare.py --habits --sizes 8 70000 --rounds 1
                   --no-install --peers none --prefix ${PROJECT_BINARY_DIR})
  set_tests_properties(benchmarks.compare PROPERTIES TIMEOUT 120 PROCESSORS 2 LABELS mpi
                       PASS_REGULAR_EXPRESSION "x the fastest library in each cell")
endif()
