# Runs over a Soft-RoCE card, for the MPI in `family`. scripts/test-verbs gives them a machine with one.
set(in_machine
  UCX_NET_DEVICES=rxe0:1 UCX_WARN_UNUSED_ENV_VARS=n
  # With an IPv4 GID, UCX drops every UD packet that this card delivers.
  UCX_IB_GID_INDEX=0
  # On a link this slow UCX would copy everything. This makes it register buffers, as on a real card.
  UCX_ZCOPY_THRESH=2048
  # Emulated, the search for devices and the shared PMIx store take most of a job's time.
  HWLOC_COMPONENTS=-opencl,-gl,-pci,-linuxio HWLOC_PLUGINS_PATH=/none PMIX_MCA_gds=hash
  OMPI_MCA_btl=self,vader OMPI_MCA_mtl=^ofi,psm,psm2 OMPI_MCA_osc=^ucx)
# MPICH's own UCX stays off the card, so that every packet is ours.
list(APPEND in_machine UCX_TLS=self,sm)
set(rc_verbs OPENHCOLL_UCX_TLS=rc_verbs,ud_verbs)
set(ud_verbs OPENHCOLL_UCX_TLS=ud_verbs)
set(two_nodes RANKS 2 NODES 2 TIMEOUT 1800 MOVES_RDMA_PACKETS)

foreach(transport rc_verbs ud_verbs)
  set(over ENVIRONMENT ${in_machine} ${${transport}} STATISTICS "transports.network == ${transport}")
  add_suites(verbs.suites.${transport} ${two_nodes} LABELS verbs_long ${over} SOME_TO_HOST
             SUITES ${sweeps} LongMessages ${types} ${requests} ${communicators} Progress RunningAhead Guest Memory)
  if(family STREQUAL "openmpi")
    add_suites(verbs.two_by_two.${transport} ${two_nodes} RANKS 4 LABELS verbs_long ${over}
               SUITES FewElements OperandOrder Nonblocking)
  endif()
endforeach()

set(short LABELS verbs ENVIRONMENT ${in_machine})
if(family STREQUAL "mpich")  # it loads UCX itself, whose cache then works
  add_suites(verbs.with_cache ${two_nodes} SUITES Memory FewElements ${short} ${rc_verbs}
             STATISTICS "transports.network == rc_verbs")
  return()
endif()

# Open MPI opens pml/ucx, promises to report unmaps, and then chooses another pml. We pass
# them on in its place.
add_suites(verbs.unmaps_from_open_mpi ${two_nodes} SUITES Memory ${short} ${rc_verbs} OMPI_MCA_pml=^cm)
add_suites(verbs.shared_heap ${two_nodes} RANKS 3 PLACEMENT 0,0,1 SUITES SharedHeapPages ${short} ${rc_verbs}
           OMPI_MCA_pml=^cm HCOLL_SHARED_HEAP=1)
# Its own messages go over the card through libfabric, whose cache must go on hearing of unmaps.
add_suites(verbs.hosts_cache ${two_nodes} SUITES Memory ${short} ${ud_verbs}
  OMPI_MCA_btl=self OMPI_MCA_pml=cm OMPI_MCA_mtl=ofi OMPI_MCA_mtl_ofi_provider_include=verbs
  FI_VERBS_IFACE=roce0 FI_UNIVERSE_SIZE=2 FI_OFI_RXM_RX_SIZE=256 FI_OFI_RXM_TX_SIZE=256
  STATISTICS "transports.network == ud_verbs")

set(two_ranks FAMILY ${family} RANKS 2 TIMEOUT 600)
set(job ${two_ranks} ${short} HCOLL_VIRTUAL_NODES=2)
set(over_the_host STATISTICS "collectives.allreduce.handled == 1" "transports.network == host" NO_OUTPUT "\n.")
openhcoll_add_mpi_run(verbs.unreachable ${job} ${rc_verbs} UCX_IB_GID_INDEX=1 COMMAND ${plain}
  OUTPUT "over UCX.*the host's own messages" ${over_the_host})
openhcoll_add_mpi_run(verbs.tcp_beside_a_card ${job} UCX_TLS=tcp UCX_NET_DEVICES=lo COMMAND ${plain}
  OUTPUT "UCX would use TCP, although this machine has rxe0.*the host's own messages" ${over_the_host})

# Root is held to `ulimit -l` only without this capability.
set(may_lock COMMAND setpriv --bounding-set -ipc_lock prlimit)
openhcoll_add_mpi_run(verbs.little_locked_memory ${job} ${rc_verbs} ${may_lock} --memlock=50000000 ${plain}
  OUTPUT "ulimit -l is below.*the host's own messages" ${over_the_host})
openhcoll_add_mpi_run(verbs.message_above_the_lock_limit ${two_ranks} MOVES_RDMA_PACKETS
  ENVIRONMENT ${in_machine} HCOLL_VIRTUAL_NODES=2 ${rc_verbs}
  ${may_lock} --memlock=270000000 ${plain} long
  STATISTICS "collectives.alltoall.handled == 1" NO_OUTPUT ".+" LABELS verbs_long)

# What a message costs, as counted between us, UCX and the card. The cache works because Open MPI
# passes its unmaps on.
add_library(verbs_counts SHARED programs/verbs_counts.c)
target_include_directories(verbs_counts PRIVATE ${UCX_INCLUDE_DIRS})
target_link_libraries(verbs_counts PUBLIC mpi_${family} PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(verbs_counts PROPERTIES C_VISIBILITY_PRESET default)
add_executable(verbs_costs programs/verbs_costs.c)
target_include_directories(verbs_costs PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(verbs_costs PRIVATE verbs_counts)
target_include_directories(verbs_counts PRIVATE ${PROJECT_SOURCE_DIR})
openhcoll_add_mpi_run(verbs.costs ${job} ${rc_verbs} OMPI_MCA_pml=^cm COMMAND $<TARGET_FILE:verbs_costs>
  MOVES_RDMA_PACKETS STATISTICS "transports.network == rc_verbs" NO_OUTPUT "FAILED")
