# Finds the MPIs to build adapters and tools for: at most one of each family, "openmpi" and "mpich".
#
#   OPENHCOLL_MPIS                 the families found
#   OPENHCOLL_MPIEXEC_<family>     its launcher
#   mpi_<family>_headers           a target to compile against it
#   mpi_<family>                   a target to compile and link against it
set(OPENHCOLL_MPI_WRAPPERS "mpicc.openmpi;mpicc.mpich;mpicc" CACHE STRING
    "MPI C compiler wrappers to try, in order")

function(openhcoll_family_of wrapper result)
  file(WRITE ${PROJECT_BINARY_DIR}/CMakeFiles/mpi_family.c "#include <mpi.h>\n")
  execute_process(COMMAND ${wrapper} -E -dM ${PROJECT_BINARY_DIR}/CMakeFiles/mpi_family.c
                  OUTPUT_VARIABLE macros ERROR_QUIET)
  if(macros MATCHES "#define OPEN_MPI ")
    set(${result} openmpi PARENT_SCOPE)
  elseif(macros MATCHES "#define MPICH_NAME ")
    set(${result} mpich PARENT_SCOPE)
  else()
    set(${result} "" PARENT_SCOPE)
  endif()
endfunction()

function(openhcoll_import_mpi wrapper family)
  execute_process(COMMAND ${wrapper} -show OUTPUT_VARIABLE command)
  separate_arguments(words UNIX_COMMAND "${command}")
  add_library(mpi_${family}_headers INTERFACE)
  add_library(mpi_${family} INTERFACE)
  target_compile_definitions(mpi_${family}_headers INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(mpi_${family} INTERFACE mpi_${family}_headers)
  foreach(word IN LISTS words)
    if(word MATCHES "^-I(.+)")
      target_include_directories(mpi_${family}_headers SYSTEM INTERFACE ${CMAKE_MATCH_1})
    elseif(word MATCHES "^-L(.+)")
      list(APPEND folders ${CMAKE_MATCH_1})
    elseif(word MATCHES "^-l(.+)")
      unset(library)
      find_library(library ${CMAKE_MATCH_1} HINTS ${folders} NO_CACHE REQUIRED)
      target_link_libraries(mpi_${family} INTERFACE ${library})
    endif()
  endforeach()
endfunction()

set(OPENHCOLL_MPIS "")
foreach(name IN LISTS OPENHCOLL_MPI_WRAPPERS)
  unset(wrapper)
  find_program(wrapper ${name} NO_CACHE)
  if(wrapper)
    openhcoll_family_of(${wrapper} family)
    if(family AND NOT family IN_LIST OPENHCOLL_MPIS)
      list(APPEND OPENHCOLL_MPIS ${family})
      openhcoll_import_mpi(${wrapper} ${family})
      string(REGEX REPLACE "mpicc([^/]*)$" "mpiexec\\1" OPENHCOLL_MPIEXEC_${family} ${wrapper})
      message(STATUS "Building for ${family}: ${wrapper}")
    endif()
  endif()
endforeach()
if(NOT OPENHCOLL_MPIS)
  message(STATUS "No MPI found: building the core library only")
endif()
