# The host's own messages, fragments, multicast, UCC and switches, for the MPI in `family`.
set(over_the_host ENVIRONMENT HCOLL_NETWORK=host)
if(family STREQUAL "mpich")  # it has no hook, so only blocking calls are taken between nodes
  add_suites(host_messages RANKS 2 NODES 2 ${over_the_host} SOME_TO_HOST
             SUITES FewElements LongMessages STATISTICS "collectives.allreduce.fallback == 0")
  openhcoll_add_mpi_run(host_messages.only_blocking FAMILY ${family} RANKS 2 ${over_the_host}
    HCOLL_VIRTUAL_NODES=2 COMMAND $<TARGET_FILE:every_collective_${family}> 17 NO_OUTPUT ".+")
  return()
endif()

foreach(adapter IN LISTS adapters_${family})
  add_suites(host_messages.${adapter} ADAPTER ${adapter} RANKS 4 NODES 2 ${over_the_host}
             SUITES ${sweeps} ${requests} ${communicators} Progress Threads ARGUMENTS --thread-multiple)
endforeach()
openhcoll_add_mpi_run(host_messages.start_between_duplicates FAMILY ${family} RANKS 4 ${over_the_host}
  HCOLL_VIRTUAL_NODES=2 COMMAND $<TARGET_FILE:mpi_test_${family}> --gtest_repeat=20
  --gtest_filter=Communicators.NonblockingDuplicatesPendingWithABcast OUTPUT "PASSED"
  STATISTICS "collectives.ibcast.fallback == 0")
add_suites(host_messages.long RANKS 2 NODES 2 ${over_the_host} LABELS sanitize
           SUITES LongMessages Packing UserOps Nonblocking)
add_suites(host_messages.habits RANKS 2 NODES 2 ${over_the_host} SOME_TO_HOST
           SUITES RunningAhead ManyPending Errors)
add_suites(host_messages.uneven RANKS 5 NODES 3 PLACEMENT 0,1,0,2,0 ${over_the_host}
           SUITES ${types} ${peers} FloatingPoint Gpu)
add_suites(host_messages.differential ADAPTER pmpi RANKS 4 NODES 2 ${over_the_host} SOME_TO_HOST
           SUITES Differential LABELS differential)
add_suites(host_messages.slow_peers RANKS 2 NODES 2 ${over_the_host} SUITES Habits Runaway LABELS large)

# UCX's shared memory has segments as short as a card's, so messages go in fragments as they do there.
add_suites(fragments RANKS 3 NODES 3 LABELS sanitize SUITES Collectives DerivedTypes Packing Nonblocking Progress
           ENVIRONMENT OPENHCOLL_UCX_TLS=posix,self HCOLL_RENDEZVOUS_THRESHOLD=1M)

add_suites(multicast RANKS 5 NODES 3 PLACEMENT 0,1,0,2,1 SUITES FewElements DerivedTypes ${requests}
  ENVIRONMENT HCOLL_ENABLE_MCAST_ALL=1 HCOLL_TIMEOUT=100
  STATISTICS "collectives.bcast.levels.inter.ip_multicast > 0" "collectives.ibcast.levels.inter.ip_multicast > 0"
             "collectives.scatter.levels.inter.ip_multicast > 0")

set(job FAMILY ${family} RANKS 4 ENVIRONMENT HCOLL_VIRTUAL_NODES=4)
set(every $<TARGET_FILE:every_collective_${family}>)
openhcoll_add_mpi_run(multicast.no_interface ${job} HCOLL_ENABLE_MCAST_ALL=1 HCOLL_MCAST_INTERFACE=none0
  COMMAND ${every} OUTPUT "no interface none0.*ip_multicast is not used" NO_OUTPUT "\n."
  STATISTICS "collectives.bcast.levels.*.ip_multicast absent")

set(under_two_leaves [[export SLURM_TOPOLOGY_ADDR=top.leaf$((OMPI_COMM_WORLD_RANK % 2)).$(uname -n | cut -d. -f1) && exec "$0" "$@"]])
openhcoll_add_mpi_run(switches.drawn ${job} COMMAND sh -c ${under_two_leaves} ${every} ENVIRONMENT HCOLL_VERBOSE=1
  OUTPUT "4 nodes under 2 leaf switches\n.-- switch top.leaf0: 2 nodes.*node 2.*switch top.leaf1: 2 nodes.*node 3")
openhcoll_add_mpi_run(switches.followed ${job} RANKS 6 ENVIRONMENT HCOLL_VIRTUAL_NODES=0,1,2,3,3,1
  COMMAND sh -c ${under_two_leaves} $<TARGET_FILE:mpi_test_${family}> --gtest_filter=FewElements.*:OperandOrder.*:Collectives.*
  OUTPUT "PASSED" NO_OUTPUT "ignored" STATISTICS "collectives.*.fallback == 0")
openhcoll_add_mpi_run(switches.inherited ${job} SLURM_TOPOLOGY_ADDR=top.leaf.login COMMAND ${every}
  OUTPUT "SLURM_TOPOLOGY_ADDR is ignored: on .*top.leaf.login" NO_OUTPUT "\n.")
openhcoll_add_mpi_run(switches.no_file ${job} HCOLL_TOPOLOGY_FILE=/none COMMAND ${every}
  OUTPUT "HCOLL_TOPOLOGY_FILE is ignored: /none: No such file" NO_OUTPUT "\n.")

openhcoll_add_mpi_run(sharp.forced ${job} HCOLL_ENABLE_SHARP=2 COMMAND ${every}
  OUTPUT "UCC.*is not used" NO_OUTPUT "\n.")
openhcoll_add_mpi_run(sharp.if_there ${job} HCOLL_ENABLE_SHARP=1 COMMAND ${every} NO_OUTPUT ".+")

set(ucc ${PROJECT_SOURCE_DIR}/build-ucc/lib)
if(NOT EXISTS ${ucc}/libucc.so.1)
  openhcoll_skip_mpi_run(ucc ${family} "scripts/test has not fetched UCC")
  return()
endif()
set(with_ucc UCX_TLS=tcp,self UCC_TLS=ucp,self COMMAND env LD_LIBRARY_PATH=${ucc})
set(offloaded HCOLL_BARRIER_INTER=ucc HCOLL_BCAST_INTER=ucc HCOLL_REDUCE_INTER=ucc HCOLL_ALLREDUCE_INTER=ucc
  UCC_COLL_TRACE=info ${with_ucc} $<TARGET_FILE:mpi_test_${family}>)
foreach(ranks 4 6)
  openhcoll_add_mpi_run(ucc.${ranks}_ranks ${job} RANKS ${ranks} ENVIRONMENT ${offloaded} --gtest_filter=Offload.*
    OUTPUT "coll_init: Barrier" "coll_init: Bcast" "coll_init: Reduce" "coll_init: Allreduce"
    NO_OUTPUT "UC[CX] +(WARN|ERROR)" STATISTICS "collectives.allreduce.levels.inter.ucc > 0")
endforeach()
openhcoll_add_mpi_run(ucc.quiet_communicators ${job} ${offloaded} --gtest_filter=QuietOffload.*
  OUTPUT "PASSED" NO_OUTPUT "coll_init")
openhcoll_add_mpi_run(ucc.reproducible ${job} HCOLL_REPRODUCIBLE=1 ${offloaded} --gtest_filter=Offload.Sums*
  OUTPUT "PASSED" NO_OUTPUT "coll_init: Allreduce[^\n]*float")
openhcoll_add_mpi_run(ucc.without_sharp ${job} HCOLL_ENABLE_SHARP=3 ${with_ucc} ${every}
  OUTPUT "asks for SHARP, but UCC has none" NO_OUTPUT "\n.")
