# The shared heap, for the MPI in `family`. A sanitizer brings its own allocator.
if(OPENHCOLL_SANITIZE)
  return()
endif()

set(with_heap ENVIRONMENT HCOLL_SHARED_HEAP=1 STATISTICS "transports.shared_heap == true")
add_suites(heap.pair RANKS 2 ${with_heap} SUITES SharedHeap SharedHeapPages LongMessages)
if(NOT family STREQUAL "openmpi")
  return()
endif()

add_suites(heap.types RANKS 2 ${with_heap} SUITES LongTypedMessages UserOps Neighbors Intercommunicators)
add_suites(heap.two_nodes RANKS 5 NODES 2 ${with_heap} SUITES SharedHeap LongMessages ${requests})

add_library(allocator SHARED programs/allocator.c)
add_library(memory_hook SHARED programs/memory_hook.c)
set_target_properties(allocator memory_hook PROPERTIES C_VISIBILITY_PRESET default)
add_executable(with_allocator programs/plain.c)
target_link_libraries(with_allocator PRIVATE -Wl,--no-as-needed allocator mpi_${family} m ${CMAKE_DL_LIBS})

function(add_run_without_heap name reason)
  openhcoll_add_mpi_run(heap.${name} FAMILY ${family} RANKS 2 BARE COMMAND ${ARGN} long
    ENVIRONMENT HCOLL_SHARED_HEAP=1 OUTPUT_ONCE "${reason}.*no shared heap"
    STATISTICS "transports.shared_heap == false" "collectives.alltoall.handled == 1")
endfunction()
add_run_without_heap(allocator_in_front "allocator of its own" env LD_PRELOAD=$<TARGET_FILE:allocator> ${run} ${plain})
add_run_without_heap(allocator_behind "allocator of its own" ${run} $<TARGET_FILE:with_allocator>)
add_run_without_heap(hook_in_front "calls of madvise" env LD_PRELOAD=$<TARGET_FILE:memory_hook> ${run} ${plain})
add_run_without_heap(limited_addresses "ulimit -v" prlimit --as=8000000000 ${run} ${plain})
add_run_without_heap(on_one_rank "was not set for this rank"
                     ${programs}/on_rank.sh 1 HCOLL_SHARED_HEAP=0 ${run} ${plain})
