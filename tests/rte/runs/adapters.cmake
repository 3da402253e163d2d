# Which adapter takes a job, and the Open MPI component among Open MPI's others.
set(program $<TARGET_FILE:every_collective_${family}>)
set(job FAMILY ${family} RANKS 2 TIMEOUT 60)
set(silent NO_OUTPUT ".+")

if(NOT ompi IN_LIST adapters_${family})
  openhcoll_add_mpi_run(component_forced_but_unfit ${job} COMMAND --adapter ompi ${program} 0
    OUTPUT_ONCE "component .* does not fit .*running without OpenHcoll")
  return()
endif()

set(folder ${PROJECT_BINARY_DIR}/lib/openhcoll/openmpi)
set(installed OMPI_MCA_mca_base_component_path=SYSTEM_DEFAULT:${folder}
              PMIX_MCA_mca_base_component_path= PRTE_MCA_mca_base_component_path=)
set(by_component STATISTICS "adapter == ompi")
set(by_preload STATISTICS "adapter == pmpi")

# The program checks that each of its calls is taken exactly once, or as many as its argument says.
openhcoll_add_mpi_run(component.preferred ${job} COMMAND ${program} ${by_component} ${silent})
openhcoll_add_mpi_run(component.without_hcoll_run ${job} BARE COMMAND ${program}
  ENVIRONMENT ${installed} HCOLL_ENABLE=1 ${by_component} ${silent})
openhcoll_add_mpi_run(component.installed_but_off ${job} BARE COMMAND ${program} 0
  ENVIRONMENT ${installed} ${silent})
openhcoll_add_mpi_run(component.installed_beside_the_shim ${job} COMMAND ${program}
  ENVIRONMENT ${installed} ${by_component} ${silent})
openhcoll_add_mpi_run(component.installed_and_preload_forced ${job} COMMAND --adapter pmpi ${program}
  ENVIRONMENT ${installed} ${by_preload} ${silent})
openhcoll_add_mpi_run(component.on_one_rank_only ${job}
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/programs/on_rank.sh 1 HCOLL_ADAPTER=pmpi ${program} 0
  OUTPUT_ONCE "rank 1: .*adapter.*runs without OpenHcoll")

get_directory_property(release DIRECTORY ${PROJECT_SOURCE_DIR}/rte DEFINITION OPENHCOLL_OPEN_MPI)
add_library(other_open_mpi MODULE programs/other_open_mpi.c)
target_compile_definitions(other_open_mpi PRIVATE OPENHCOLL_OPEN_MPI="${release}")
set(other_build env LD_PRELOAD=$<TARGET_FILE:other_open_mpi>)
openhcoll_add_mpi_run(component.other_build_gets_preload ${job} BARE
  COMMAND ${other_build} ${PROJECT_BINARY_DIR}/bin/hcoll-run ${program} ${by_preload} ${silent})
openhcoll_add_mpi_run(component.other_build_without_hcoll_run ${job} BARE
  COMMAND ${other_build} ${program} 0 ENVIRONMENT ${installed} HCOLL_ENABLE=1
  OUTPUT_ONCE "built for another Open MPI")

# Its parameters.
string(REGEX REPLACE "mpiexec[^/]*$" "ompi_info" ompi_info ${OPENHCOLL_MPIEXEC_${family}})
openhcoll_add_mpi_run(component.ompi_info FAMILY ${family} RANKS 1 BARE
  COMMAND ${ompi_info} --param coll openhcoll ENVIRONMENT ${installed}
  OUTPUT coll_openhcoll_enable coll_openhcoll_priority coll_openhcoll_np coll_openhcoll_verbose)
openhcoll_add_mpi_run(component.disabled ${job} COMMAND ${program}
  ENVIRONMENT OMPI_MCA_coll_openhcoll_enable=0 ${by_preload} ${silent})
openhcoll_add_mpi_run(component.smallest_communicator ${job} COMMAND ${program} 0
  ENVIRONMENT OMPI_MCA_coll_openhcoll_np=3 OMPI_MCA_coll_openhcoll_verbose=2
  OUTPUT "coll:openhcoll: in use" "communicator 0, size 2: declined because it is smaller")
openhcoll_add_mpi_run(component.below_tuned ${job} COMMAND ${program} 56
  ENVIRONMENT OMPI_MCA_coll_openhcoll_priority=20
  STATISTICS "collectives.allreduce absent" "collectives.iallreduce.handled == 1")
openhcoll_add_mpi_run(component.alone ${job} FAILS COMMAND ${program}
  ENVIRONMENT OMPI_MCA_coll=openhcoll OUTPUT_ONCE "needs coll/basic and coll/libnbc"
  NO_OUTPUT "[Ss]ignal")

# Without the shim, every call comes through Open MPI's MPI layer. Here rank 0 has it and rank 1 not.
set(suites FewElements.*:DerivedTypes.*:Nonblocking.*:Persistent.*:Completion.*:Errors.*:Habits.Nothing*)
string(APPEND suites :Communicators.Duplicates:Communicators.SplitByType)
openhcoll_add_mpi_run(component.shim_on_one_rank ${job} BARE LABELS sanitize
  COMMAND sh -c "exec $(test $OMPI_COMM_WORLD_RANK = 0 && echo ${PROJECT_BINARY_DIR}/bin/hcoll-run) $0 $1"
          $<TARGET_FILE:mpi_test_${family}> --gtest_filter=${suites}
  ENVIRONMENT ${installed} HCOLL_ENABLE=1 ${by_component} OUTPUT PASSED)

add_suites(component.constructors RANKS 5 NODES 2 SUITES Constructors LABELS sanitize)
add_library(early_tool SHARED programs/early_tool.c)
set_target_properties(early_tool PROPERTIES C_VISIBILITY_PRESET default)
target_link_libraries(early_tool PRIVATE mpi_${family} ${CMAKE_DL_LIBS})
openhcoll_add_mpi_run(component.constructor_past_the_shim_on_one_rank ${job} BARE
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/programs/on_rank.sh 0 LD_PRELOAD=$<TARGET_FILE:early_tool>
          ${PROJECT_BINARY_DIR}/bin/hcoll-run $<TARGET_FILE:plain_${family}> dup
  ${by_component} "collectives.allreduce.handled == 1" "collectives.iallreduce absent"
  OUTPUT_ONCE "the tool saw a duplicate")

# On one machine han steps down at its first call, by rewriting the communicator's table.
set(some_off HCOLL_ENABLE_ALLREDUCE=0 HCOLL_ENABLE_BCAST=0 HCOLL_ENABLE_GATHER=0)
set(sides above below)
set(priorities 50 100)
foreach(side priority IN ZIP_LISTS sides priorities)
  set(han OMPI_MCA_coll_han_priority=${priority})
  add_suites(component.${side}_han RANKS 3 SUITES FewElements Nonblocking ENVIRONMENT ${han})
  add_suites(component.${side}_han_with_calls_left_to_it RANKS 3 SUITES FewElements Communicators
    SOME_TO_HOST ENVIRONMENT ${han} ${some_off} OPENHCOLL_TEST_BARE=1
    STATISTICS "collectives.allreduce.fallback > 0" "collectives.alltoall.handled > 0")
endforeach()

# On two nodes han stays, and lends us its place in the table while it makes its communicators.
openhcoll_add_mpi_run(component.below_han_on_two_nodes FAMILY ${family} RANKS 4 TIMEOUT 60 BARE
  COMMAND --host 127.0.0.2:2,127.0.0.3:2 ${PROJECT_BINARY_DIR}/bin/hcoll-run
          $<TARGET_FILE:mpi_test_${family}> --gtest_filter=BelowHan.*
  ENVIRONMENT OMPI_MCA_plm_rsh_agent=${CMAKE_CURRENT_SOURCE_DIR}/programs/local_shell.sh
              PRTE_MCA_plm_ssh_agent=${CMAKE_CURRENT_SOURCE_DIR}/programs/local_shell.sh
              OMPI_MCA_plm_rsh_no_tree_spawn=1 OMPI_MCA_rtc=^hwloc OMPI_MCA_btl=self,tcp
              OMPI_MCA_orte_leave_session_attached=1 OMPI_MCA_coll_han_priority=100
  ${by_component} "collectives.allgather.handled > 0" OUTPUT PASSED)
