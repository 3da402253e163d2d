# Stands in for tests that this build cannot run, so that ctest lists them as skipped.
function(skip_tool_test name reason)
  add_test(NAME ${name} COMMAND sh -c [[echo "$0"; exit 77]] "${reason}")
  set_tests_properties(${name} PROPERTIES LABELS tools SKIP_RETURN_CODE 77)
endfunction()

openhcoll_add_unit_test(bench bench_test.cpp)
target_link_libraries(bench_test PRIVATE tool_bench nlohmann_json::nlohmann_json)

openhcoll_add_unit_test(advice advice_test.cpp)
target_link_libraries(advice_test PRIVATE tool_advise tool_check tool_tune)
target_compile_definitions(advice_test PRIVATE SOURCE_TREE="${PROJECT_SOURCE_DIR}")
openhcoll_optimise(advice_test -O0 tests/tools/advice_test.cpp)

openhcoll_add_unit_test(troubleshooting troubleshooting_test.cpp)
target_compile_definitions(troubleshooting_test PRIVATE SOURCE_TREE="${PROJECT_SOURCE_DIR}")
openhcoll_optimise(troubleshooting_test -O0 tests/tools/troubleshooting_test.cpp)

if(OPENHCOLL_MPIS)
  add_test(NAME tools.launch
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launch_test.sh ${PROJECT_BINARY_DIR})
  set(moved "${CMAKE_CURRENT_BINARY_DIR}/moved tree")
  add_test(NAME tools.install_and_move
           COMMAND sh -c [[rm -rf "$2" && "$0" --install "$1" --prefix first && mv first "$2"]]
                   ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR} ${moved})
  set_tests_properties(tools.launch tools.install_and_move PROPERTIES LABELS tools TIMEOUT 60)
  set_tests_properties(tools.install_and_move PROPERTIES FIXTURES_SETUP moved_tree)
else()
  skip_tool_test(tools.launch "no MPI was found")
  skip_tool_test(tools.install_and_move "no MPI was found")
endif()
foreach(family openmpi mpich)
  if(NOT family IN_LIST OPENHCOLL_MPIS)
    skip_tool_test(mpi.${family}.tools "${family} was not found")
  endif()
endforeach()

set(bench ${PROJECT_BINARY_DIR}/bin/hcoll-bench)
set(briefly --time 0.001)
# The algorithms that MPICH 4.0.2 picks for these get the persistent forms wrong.
set(working_host MPIR_CVAR_IGATHER_INTRA_ALGORITHM=tsp_tree
  MPIR_CVAR_ISCATTER_INTRA_ALGORITHM=tsp_tree MPIR_CVAR_IALLGATHER_INTRA_ALGORITHM=sched_ring)

foreach(family IN LISTS OPENHCOLL_MPIS)
  add_executable(conjugate_gradient-${family} ${PROJECT_SOURCE_DIR}/examples/conjugate_gradient.c)
  target_link_libraries(conjugate_gradient-${family} PRIVATE mpi_${family} m)
  openhcoll_add_mpi_run(example_from_moved_tree FAMILY ${family} RANKS 2 BARE
    COMMAND ${moved}/bin/hcoll-run $<TARGET_FILE:conjugate_gradient-${family}>
    ENVIRONMENT HCOLL_VIRTUAL_NODES=2
    OUTPUT_ONCE "Solved for 500 unknowns"
    STATISTICS "nodes == 2" "collectives.allreduce.handled > 100")
  openhcoll_add_mpi_run(bench.from_moved_tree FAMILY ${family} RANKS 2 BARE
    COMMAND ${moved}/bin/hcoll-bench -c allreduce -s 8 --format json
    OUTPUT_ONCE [["adapter": "pmpi"]] [["outcome": "handled"]])
  set_tests_properties(mpi.${family}.example_from_moved_tree mpi.${family}.bench.from_moved_tree
                       PROPERTIES FIXTURES_REQUIRED moved_tree)

  openhcoll_add_mpi_run(bench.everything FAMILY ${family} RANKS 3 BARE LABELS sanitize
    COMMAND ${bench} --forms all --sizes 9K ${briefly}
    ENVIRONMENT HCOLL_VIRTUAL_NODES=2 ${working_host}
    OUTPUT_ONCE "x over 66 cells" "Every result was right")
  openhcoll_add_mpi_run(bench.left_to_host FAMILY ${family} RANKS 2
    COMMAND ${bench} -c bcast,reduce -s 8 --type int32 --op band --format csv ${briefly}
    ENVIRONMENT HCOLL_ENABLE_BCAST=0
    OUTPUT_ONCE "bcast,blocking,8,left_to_host,," "reduce,blocking,8,handled,[0-9]")
  openhcoll_add_mpi_run(bench.switched_off FAMILY ${family} RANKS 2 BARE
    COMMAND ${bench} -c allreduce -s 8 --type float --op prod ${briefly}
    ENVIRONMENT HCOLL_ENABLE=0
    OUTPUT_ONCE "hcoll-bench: OpenHcoll is off" "1 cell left to the host"
    NO_OUTPUT "Geometric mean")
  openhcoll_add_mpi_run(bench.bad_option FAMILY ${family} RANKS 2 BARE FAILS
    COMMAND ${bench} --sizes huge
    OUTPUT_ONCE "--sizes: 'huge' is not a size")

  add_library(faulty_scan-${family} MODULE faulty_scan.c)
  target_link_libraries(faulty_scan-${family} PRIVATE mpi_${family})
  openhcoll_add_mpi_run(bench.wrong_result FAMILY ${family} RANKS 2 BARE FAILS
    COMMAND env LD_PRELOAD=$<TARGET_FILE:faulty_scan-${family}>
            $<TARGET_FILE:hcoll-bench-${family}> -c scan,exscan -s 16K --time 0.001
    OUTPUT_ONCE "wrong result from scan of 16384 bytes on rank 1, on our side[^\n]*element 2047 is"
                "WRONG RESULTS in 1 cell")
  openhcoll_add_mpi_run(bench.late_rank FAMILY ${family} RANKS 2 BARE
    COMMAND ${bench} -c gather,ibcast,reduce_init -s 8 --late 20 --read ${briefly}
    OUTPUT "Late, ours" OUTPUT_ONCE "x over 3 cells" "Every result was right")

  set(check ${PROJECT_BINARY_DIR}/bin/hcoll-check)
  openhcoll_add_mpi_run(check.with_warning FAMILY ${family} RANKS 2 BARE COMMAND ${check}
    ENVIRONMENT HCOLL_SHM_PER_RANK=lots
    OUTPUT_ONCE "WARNING +start +HCOLL_SHM_PER_RANK[^\n]*\n +cure" "66 forms" "Verdict: OpenHcoll gives right results")
  openhcoll_add_mpi_run(check.switched_off FAMILY ${family} RANKS 2 BARE FAILS COMMAND ${check}
    ENVIRONMENT HCOLL_ENABLE=0 OUTPUT_ONCE "FAILED +hook[^\n]*\n +cure" "Verdict: Do not switch")
  openhcoll_add_mpi_run(check.wrong_result FAMILY ${family} RANKS 2 BARE FAILS
    COMMAND env LD_PRELOAD=$<TARGET_FILE:faulty_scan-${family}> ${check}
    OUTPUT_ONCE "FAILED +collectives +wrong result from scan of [0-9]+ bytes on rank 1" "Verdict: Do not switch")
  openhcoll_add_mpi_run(advise FAMILY ${family} RANKS 2 SCRIPT
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/advise_test.sh ${PROJECT_BINARY_DIR}/bin
            $<TARGET_FILE:conjugate_gradient-${family}> $<TARGET_FILE:faulty_calls_${family}>)
endforeach()

add_test(NAME unit.info COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/info_test.sh $<TARGET_FILE:hcoll-info>
                                ${PROJECT_SOURCE_DIR}/docs)
set_tests_properties(unit.info PROPERTIES LABELS unit TIMEOUT 120)
foreach(family IN LISTS OPENHCOLL_MPIS)
  openhcoll_add_mpi_run(info.once FAMILY ${family} RANKS 3 BARE
    COMMAND $<TARGET_FILE:hcoll-info> --version --options
    ENVIRONMENT HCOLL_SPINS=many
    OUTPUT_ONCE "OpenHcoll [0-9]" "HCOLL_SPINS=200" "is ignored")
  openhcoll_add_mpi_run(info.tree FAMILY ${family} RANKS 4 BARE COMMAND $<TARGET_FILE:hcoll-info>
    ENVIRONMENT HCOLL_VIRTUAL_NODES=0,1,1,0
    OUTPUT_ONCE "4 ranks on 2 nodes" "node 0 .*rank 0 .leader.*rank 3:.*node 1 .*rank 1 .leader.*rank 2:")
endforeach()

if(TARGET hcoll-sim)
  add_test(NAME tools.sim COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sim_test.sh $<TARGET_FILE:hcoll-sim>)
  set_tests_properties(tools.sim PROPERTIES LABELS tools TIMEOUT 300)
else()
  skip_tool_test(tools.sim "hcoll-sim needs SimGrid, and a build without sanitizers")
endif()

add_subdirectory(tune)
