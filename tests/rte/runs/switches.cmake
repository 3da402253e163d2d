# What the HCOLL_* variables do to a whole job, and what a job prints, for the MPI in `family`.
set(program $<TARGET_FILE:every_collective_${family}>)
set(on_rank ${CMAKE_CURRENT_SOURCE_DIR}/programs/on_rank.sh)
set(job FAMILY ${family} RANKS 2 TIMEOUT 60)

openhcoll_add_mpi_run(silent_by_default ${job} COMMAND ${program} NO_OUTPUT ".+")

openhcoll_add_mpi_run(shell_script ${job} COMMAND ${on_rank} 0 UNRELATED=1 ${program} LABELS sanitize
  STATISTICS "collectives.*.handled > 0" "collectives.allreduce.handled == 1"
             "collectives.ireduce_scatter_block.handled == 1" "collectives.bcast_init.handled == 2"
  NO_OUTPUT ".+")

openhcoll_add_mpi_run(off_on_one_rank ${job} COMMAND ${on_rank} 1 HCOLL_ENABLE=0 ${program} 0)

openhcoll_add_mpi_run(single_collectives_off ${job} COMMAND ${program} 64
  ENVIRONMENT HCOLL_ENABLE_BCAST=0 "HCOLL_ENABLE_IALLREDUCE= No" HCOLL_ENABLE_BARRIER_INIT=off
  STATISTICS "collectives.bcast.handled == 0" "collectives.bcast.fallback == 1"
             "collectives.ibcast.handled == 1" "collectives.iallreduce.handled == 0"
             "collectives.allreduce.handled == 1" "collectives.barrier_init.handled == 0")

openhcoll_add_mpi_run(rank_0_settings_win ${job}
  COMMAND ${on_rank} 1 HCOLL_ENABLE_BCAST=0 ${program} OUTPUT_ONCE "HCOLL_ENABLE_BCAST")

openhcoll_add_mpi_run(invalid_variables ${job} COMMAND ${program}
  ENVIRONMENT HCOLL_ENABLE_BCAST=maybe HCOLL_VIRTAUL_NODES=2 HCOLL_DIR=/opt/hcoll
  STATISTICS "nodes == 1"
  OUTPUT_ONCE "HCOLL_ENABLE_BCAST=.maybe." "HCOLL_VIRTAUL_NODES[^\n]*HCOLL_VIRTUAL_NODES"
  NO_OUTPUT "\n.*\n.+")

openhcoll_add_mpi_run(statistics_table ${job} COMMAND ${program} ENVIRONMENT HCOLL_STATS=1
  OUTPUT_ONCE "ireduce_scatter_block +1 ")

# Open MPI is kept from loading UCX itself, which would hide what our loading it does.
openhcoll_add_mpi_run(signal_handlers ${job} COMMAND $<TARGET_FILE:signals_${family}>
  ENVIRONMENT HCOLL_VIRTUAL_NODES=2 OMPI_MCA_osc=sm AS_BARE "handlers [^\n]*")
# Statistics are also written on SIGTERM, which is signal 15.
openhcoll_add_mpi_run(signal_handlers_with_statistics ${job} COMMAND $<TARGET_FILE:signals_${family}>
  ENVIRONMENT HCOLL_VIRTUAL_NODES=2 OMPI_MCA_osc=sm
  STATISTICS "collectives.ibarrier.handled == 1" "transports.ucx == true"
  AS_BARE "handlers [^\n]* 14=[^ ]*| 16=[^\n]*")
