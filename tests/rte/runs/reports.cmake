# The statistics of the whole job, and of one that ends early, for the MPI in `family`.
foreach(adapter IN LISTS adapters_${family})
  set(job FAMILY ${family} ADAPTER ${adapter} RANKS 2 TIMEOUT 60)
  openhcoll_add_mpi_run(reports.abort.${adapter} ${job} COMMAND ${faulty_calls} abort FAILS
    STATISTICS "collectives.barrier.handled > 0" "all_ranks absent")
endforeach()

set(job FAMILY ${family} RANKS 2 TIMEOUT 60)
openhcoll_add_mpi_run(reports.signal ${job} COMMAND ${faulty_calls} terminate FAILS
  STATISTICS "end == signal" "rank == 0" "collectives.barrier.handled > 0")
openhcoll_add_mpi_run(reports.timeout ${job} COMMAND ${faulty_calls} stuck FAILS ENVIRONMENT HCOLL_TIMEOUT=0.2
  STATISTICS "end == timeout" "collectives.allreduce.handled == 3")
openhcoll_add_mpi_run(reports.all_ranks ${job} RANKS 3 COMMAND ${plain} ENVIRONMENT HCOLL_VIRTUAL_NODES=2
  STATISTICS "end == finalize" "program == plain_${family}" "collectives.allreduce.handled == 1"
             "all_ranks.allreduce.handled == 3")
