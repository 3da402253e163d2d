# Rules that choose the MPI in `family`, and the switches that watch what it then runs.
foreach(adapter IN LISTS adapters_${family})
  set(job FAMILY ${family} ADAPTER ${adapter} RANKS 2 TIMEOUT 60)
  openhcoll_add_mpi_run(host.timeout.${adapter} ${job} COMMAND ${faulty_calls} stuck FAILS
    ENVIRONMENT HCOLL_TIMEOUT=0.2 HCOLL_ALLREDUCE_ALG=host
    OUTPUT_ONCE "${solver_1} has spent [0-9.]+ s in the host's own allreduce, call 3 ${solver}" "HCOLL_TIMEOUT ran out")
  openhcoll_add_mpi_run(host.check.${adapter} ${job} COMMAND ${faulty_calls} root FAILS
    ENVIRONMENT HCOLL_CHECK=1 HCOLL_ENABLE_BCAST=0
    OUTPUT_ONCE "bcast, call 1 ${solver}: ${solver_0} has root 0, but ${solver_1} has root 1")
  openhcoll_add_mpi_run(host.profile.${adapter} ${job} COMMAND ${faulty_calls} late
    ENVIRONMENT HCOLL_PROFILE=1 HCOLL_BARRIER_ALG=host
    OUTPUT_ONCE "host .chosen by a rule. x1" "barrier +<= 64 +2 " "late world rank[^\n]*\n  1 on [^ ]+ +[12] ")

  # The same for the MPI's own requests.
  foreach(how wait test)
    openhcoll_add_mpi_run(host.timeout_in_${how}.${adapter} ${job} COMMAND ${faulty_calls} stuck_${how} FAILS
      ENVIRONMENT HCOLL_TIMEOUT=0.2 HCOLL_ENABLE_IALLREDUCE=0
      OUTPUT_ONCE "${solver_1} has spent [0-9.]+ s in the host's own iallreduce, call 3 ${solver}" "HCOLL_TIMEOUT ran out")
  endforeach()
  openhcoll_add_mpi_run(host.check_request.${adapter} ${job} COMMAND ${faulty_calls} root_request FAILS
    ENVIRONMENT HCOLL_CHECK=1 HCOLL_BCAST_ALG=host
    OUTPUT_ONCE "ibcast, call 1 ${solver}: ${solver_0} has root 0, but ${solver_1} has root 1")
  openhcoll_add_mpi_run(host.timeout_spares_complete.${adapter} ${job} COMMAND ${faulty_calls} late_message
    ENVIRONMENT HCOLL_TIMEOUT=1 HCOLL_ENABLE_IBARRIER=0 NO_OUTPUT "HCOLL_TIMEOUT"
    STATISTICS "collectives.ibarrier.fallback == 2")
  openhcoll_add_mpi_run(host.check_abandoned.${adapter} ${job} COMMAND ${faulty_calls} abandon
    ENVIRONMENT HCOLL_CHECK=1 HCOLL_ENABLE_IBARRIER=0 STATISTICS "all_ranks.ibarrier.fallback == 1")
  openhcoll_add_mpi_run(host.profile_requests.${adapter} ${job} COMMAND ${faulty_calls} late_requests
    ENVIRONMENT HCOLL_PROFILE=1 HCOLL_CHECK=1 HCOLL_TIMEOUT=30 HCOLL_BARRIER_ALG=host LABELS sanitize
    OUTPUT_ONCE "ibarrier +<= 64 +16 " "barrier_init +<= 64 +16 ")

  # Each side of a threshold, with our own barriers and steps among them.
  set(ranks 4)
  if(family STREQUAL "mpich")  # each of its calls takes milliseconds once ranks share a core
    set(ranks 2)
  endif()
  openhcoll_add_mpi_run(host.by_size.${adapter} ${job} RANKS ${ranks} LABELS sanitize
    COMMAND $<TARGET_FILE:hcoll-check-${family}> ENVIRONMENT HCOLL_VIRTUAL_NODES=2
    HCOLL_ALLREDUCE_ALG=host:16-64K HCOLL_BCAST_ALG=host:0-64 HCOLL_BARRIER_ALG=host HCOLL_ALLTOALLV_ALG=host
    STATISTICS "collectives.allreduce.handled > 1" "collectives.allreduce.fallback > 0"
               "collectives.iallreduce.fallback == 1" "collectives.alltoallv.handled == 0"
    OUTPUT_ONCE "Verdict: OpenHcoll works here" "chosen by a rule")
endforeach()

add_suites(host.not_for_steps ADAPTER pmpi RANKS 2 NODES 2 SUITES Intercommunicators SOME_TO_HOST
           ENVIRONMENT HCOLL_SCAN_ALG=host HCOLL_REDUCE_ALG=host:1M-+ STATISTICS "collectives.reduce.handled > 0")
openhcoll_add_mpi_run(host.tuning_is_mentioned FAMILY ${family} RANKS 2 COMMAND ${plain}
  ENVIRONMENT I_MPI_ADJUST_ALLREDUCE=4 I_MPI_ADJUST_SCAN=1 MV2_ENABLE_AFFINITY=0
  OUTPUT_ONCE "openhcoll: I_MPI_ADJUST_ALLREDUCE: OpenHcoll took the calls" ${one_line})
