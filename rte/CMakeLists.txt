foreach(shim openhcoll-preload openhcoll-preload-large-counts)
  add_library(${shim} MODULE
    preload/adapters.c preload/component.c preload/entry_points.c preload/host_library.c
    preload/loading.c preload/shim.c)
  target_include_directories(${shim} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${shim} PRIVATE
    _GNU_SOURCE CORE_SONAME="$<TARGET_SONAME_FILE_NAME:openhcoll>")
  target_link_libraries(${shim} PRIVATE ${CMAKE_DL_LIBS})
  # It is loaded into shells and compilers too, where a sanitizer's runtime has no place.
  target_compile_options(${shim} PRIVATE -fno-sanitize=all)
  target_link_options(${shim} PRIVATE -fno-sanitize=all)
  openhcoll_place(${shim} lib/openhcoll)
endforeach()
target_compile_definitions(openhcoll-preload-large-counts PRIVATE WITH_LARGE_COUNTS)
add_dependencies(openhcoll-preload openhcoll-preload-large-counts)

foreach(mpi IN LISTS OPENHCOLL_ALL_MPIS)
  add_library(rte_mpi_${mpi} OBJECT mpi/adapter.cpp mpi/callbacks.cpp mpi/datatypes.cpp)
  target_include_directories(rte_mpi_${mpi} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(rte_mpi_${mpi} PUBLIC openhcoll mpi_${mpi}_headers)

  # Not linked with the MPI: it binds to the one that the program has loaded, whatever its name.
  set(adapter openhcoll-pmpi-${mpi})
  add_library(${adapter} MODULE
    pmpi/adapter.cpp pmpi/aliasing.cpp pmpi/collectives.cpp pmpi/communicators.cpp
    pmpi/completion.cpp pmpi/fit.cpp pmpi/lifetimes.cpp pmpi/progress_hook.cpp pmpi/requests.cpp)
  target_compile_definitions(${adapter} PRIVATE
    BUILT_FOR_FILE="${OPENHCOLL_MPI_LIBRARY_${mpi}}" BUILT_FOR_SONAME="${OPENHCOLL_MPI_SONAME_${mpi}}")
  target_link_libraries(${adapter} PRIVATE rte_mpi_${mpi})
  target_link_options(${adapter} PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/pmpi/adapter.map)
  openhcoll_place(${adapter} lib/openhcoll)
  add_dependencies(openhcoll-preload ${adapter})
endforeach()

add_subdirectory(ompi)
if(OPENHCOLL_OPEN_MPI)
  set_property(SOURCE preload/component.c PROPERTY COMPILE_DEFINITIONS
               OPENHCOLL_OPEN_MPI="${OPENHCOLL_OPEN_MPI}")
endif()
add_subdirectory(hcoll)
