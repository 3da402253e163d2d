openhcoll_add_unit_test(bench bench_test.cpp)
target_link_libraries(bench_test PRIVATE tool_bench nlohmann_json::nlohmann_json)

foreach(family IN LISTS OPENHCOLL_MPIS)
  add_executable(conjugate_gradient-${family} ${PROJECT_SOURCE_DIR}/examples/conjugate_gradient.c)
  target_link_libraries(conjugate_gradient-${family} PRIVATE mpi_${family} m)

  add_library(faulty_scan-${family} MODULE faulty_scan.c)
  target_link_libraries(faulty_scan-${family} PRIVATE mpi_${family})
  openhcoll_add_mpi_run(bench.wrong_result FAMILY ${family} RANKS 2 BARE FAILS
    COMMAND env LD_PRELOAD=$<TARGET_FILE:faulty_scan-${family}>
            $<TARGET_FILE:hcoll-bench-${family}> -c scan,exscan -s 16K --time 0.001
    OUTPUT_ONCE "wrong result from scan of 16384 bytes on rank 1, on our side[^\n]*element 2047 is"
                "WRONG RESULTS in 1 cell")
endforeach()

add_test(NAME unit.info COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/info_test.sh $<TARGET_FILE:hcoll-info>
                                ${PROJECT_SOURCE_DIR}/docs)
set_tests_properties(unit.info PROPERTIES LABELS unit TIMEOUT 120)
foreach(family IN LISTS OPENHCOLL_MPIS)
  openhcoll_add_mpi_run(info.once FAMILY ${family} RANKS 3 BARE
    COMMAND $<TARGET_FILE:hcoll-info> --version --options
    ENVIRONMENT HCOLL_SPINS=many
    OUTPUT_ONCE "OpenHcoll [0-9]" "HCOLL_SPINS=200" "is ignored")
endforeach()
