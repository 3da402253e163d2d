# All of this is loaded into shells and compilers too, where a sanitizer's runtime has no place.
add_library(rte_start STATIC
  start/agreement.c start/core.c start/deadline.c start/handshake.c start/mpi_abi.c start/pmix.c
  start/process.c)
target_include_directories(rte_start PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(rte_start PUBLIC $<$<COMPILE_LANGUAGE:C>:_GNU_SOURCE>
                                     PRIVATE CORE_SONAME="$<TARGET_SONAME_FILE_NAME:openhcoll>")

add_library(libdl_names SHARED preload/libdl_names.c)
set_target_properties(libdl_names PROPERTIES OUTPUT_NAME dl SOVERSION 2 LIBRARY_OUTPUT_DIRECTORY libdl_names)

add_library(openhcoll-preload MODULE
  preload/adapters.c preload/component.c preload/entry_points.c preload/host_library.c
  preload/hydra.c preload/interpose.c preload/sessions.c preload/shim.c)
target_link_libraries(openhcoll-preload PRIVATE rte_start libdl_names)
openhcoll_place(openhcoll-preload lib/openhcoll)
add_dependencies(openhcoll-preload openhcoll)

foreach(target rte_start libdl_names openhcoll-preload)
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()

add_library(rte_types STATIC types/host_types.cpp types/type_contents.cpp types/typemaps.cpp)
target_link_libraries(rte_types PUBLIC rte_start)

# The standard ABI needs no MPI to build for.
add_library(mpi_abi_headers INTERFACE)
target_include_directories(mpi_abi_headers SYSTEM INTERFACE abi)

foreach(mpi IN LISTS OPENHCOLL_ALL_MPIS ITEMS abi)
  add_library(rte_mpi_${mpi} OBJECT
    mpi/adapter.cpp mpi/callbacks.cpp mpi/datatypes.cpp mpi/declined_requests.cpp mpi/messages.cpp
    mpi/topology.cpp)
  target_link_libraries(rte_mpi_${mpi} PUBLIC rte_types mpi_${mpi}_headers ${CMAKE_DL_LIBS})

  # Not linked with the MPI: it binds to the one that the program has loaded, whatever its name.
  set(adapter openhcoll-pmpi-${mpi})
  add_library(${adapter} MODULE
    pmpi/adapter.cpp pmpi/aliasing.cpp pmpi/collectives.cpp pmpi/communicators.cpp
    pmpi/completion.cpp pmpi/fit.cpp pmpi/lifetimes.cpp pmpi/persistent.cpp pmpi/progress_hook.cpp
    pmpi/requests.cpp)
  target_compile_definitions(${adapter} PRIVATE
    BUILT_FOR_FILE="${OPENHCOLL_MPI_LIBRARY_${mpi}}" BUILT_FOR_SONAME="${OPENHCOLL_MPI_SONAME_${mpi}}")
  target_link_libraries(${adapter} PRIVATE rte_mpi_${mpi})
  target_link_options(${adapter} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/pmpi/adapter.map LINKER:--gc-sections)
  openhcoll_place(${adapter} lib/openhcoll)
  add_dependencies(openhcoll-preload ${adapter})
endforeach()

add_subdirectory(heap)
add_subdirectory(ompi)
if(OPENHCOLL_OPEN_MPI)
  set_property(SOURCE preload/component.c PROPERTY COMPILE_DEFINITIONS
               OPENHCOLL_OPEN_MPI="${OPENHCOLL_OPEN_MPI}")
endif()
add_subdirectory(hcoll)
