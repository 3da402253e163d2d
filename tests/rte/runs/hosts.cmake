# How the preload layer meets an MPI, for the one in `family`.
set(job FAMILY ${family} ADAPTER pmpi RANKS 2 TIMEOUT 60)

add_executable(profiled_${family} programs/profiled.c)
target_link_libraries(profiled_${family} PRIVATE mpi_${family})
openhcoll_add_mpi_run(profiled ${job} COMMAND $<TARGET_FILE:profiled_${family}>
  STATISTICS "collectives.iallreduce.handled == 1" "collectives.allreduce.handled == 1" NO_OUTPUT ".+")

# An MPI that no adapter fits, although it is called libmpi.so.12 as MPICH is.
function(add_foreign_mpi kind)
  set(mock ${kind}_mpi_${family})
  add_library(${mock} SHARED programs/foreign_mpi.c)
  target_include_directories(${mock} PUBLIC ${PROJECT_SOURCE_DIR})
  set_target_properties(${mock} PROPERTIES C_VISIBILITY_PRESET default
    OUTPUT_NAME mpi SOVERSION 12 LIBRARY_OUTPUT_DIRECTORY ${mock})
  add_executable(on_${mock} programs/on_foreign_mpi.c)
  target_link_libraries(on_${mock} PRIVATE ${mock})
  openhcoll_add_mpi_run(${kind}_mpi ${job} COMMAND $<TARGET_FILE:on_${mock}>
    OUTPUT_ONCE "no adapter fits [^\n]*/libmpi.so.12 .*runs without OpenHcoll" NO_OUTPUT "\n.")
endfunction()
add_foreign_mpi(small)

if(family STREQUAL "mpich")
  # Through the real library, this one has every symbol that the adapter needs.
  add_foreign_mpi(impostor)
  target_link_libraries(impostor_mpi_mpich PRIVATE -Wl,--no-as-needed mpi_mpich)

  # The shim rewrites the definitions in the real library only, so these are bound from the start.
  add_library(revoking_mpi SHARED programs/revoking_mpi.c)
  set_target_properties(revoking_mpi PROPERTIES C_VISIBILITY_PRESET default)
  target_link_libraries(revoking_mpi PUBLIC mpi_${family} PRIVATE ${CMAKE_DL_LIBS})
  add_executable(revoke programs/revoke.c)
  target_link_libraries(revoke PRIVATE revoking_mpi -Wl,-z,now)
  openhcoll_add_mpi_run(revoke ${job} COMMAND $<TARGET_FILE:revoke> NO_OUTPUT ".+"
    STATISTICS "collectives.barrier.handled == 4" "collectives.barrier.fallback == 4")

  add_executable(sessions programs/sessions.c)
  target_link_libraries(sessions PRIVATE mpi_${family})
  # The half that comes before the whole is left to the host, as is a later world.
  set(modes alone two two_at_once world_later)
  set(sums 2 4 4 2)
  foreach(mode taken IN ZIP_LISTS modes sums)
    openhcoll_add_mpi_run(sessions.${mode} FAMILY ${family} ADAPTER pmpi RANKS 4 TIMEOUT 60
      COMMAND $<TARGET_FILE:sessions> ${mode} ENVIRONMENT HCOLL_VIRTUAL_NODES=2 NO_OUTPUT ".+"
      STATISTICS "collectives.allreduce.handled == ${taken}" "collectives.iallreduce.handled == ${taken}")
  endforeach()
  openhcoll_add_mpi_run(sessions_and_world_without_threads ${job} COMMAND $<TARGET_FILE:sessions> with_world single
    STATISTICS "collectives.iallreduce.fallback == 1" "collectives.allreduce.fallback == 1" NO_OUTPUT ".+")
  openhcoll_add_mpi_run(sessions_and_world ${job} COMMAND $<TARGET_FILE:sessions> with_world
    STATISTICS "collectives.iallreduce.fallback == 1" "collectives.allreduce.handled == 1" NO_OUTPUT ".+")
endif()
