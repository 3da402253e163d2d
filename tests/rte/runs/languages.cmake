# Programs in Fortran and Python, where the MPI in `family` has those bindings.
string(REGEX REPLACE "mpiexec([^/]*)$" "mpifort\\1" fortran ${OPENHCOLL_MPIEXEC_${family}})
execute_process(COMMAND ${fortran} --version RESULT_VARIABLE missing OUTPUT_QUIET ERROR_QUIET)
if(missing)
  message(STATUS "No Fortran compiler for ${family}: leaving out its Fortran tests")
else()
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/programs/sums.f90)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/sums_${family})
  add_custom_command(OUTPUT ${program} COMMAND ${fortran} -o ${program} ${source} DEPENDS ${source})
  add_custom_target(fortran_sums_${family} ALL DEPENDS ${program})
  foreach(module mpi f08)
    set(expected OUTPUT_ONCE "PMPI_ name.*runs without OpenHcoll")
    if(family STREQUAL "mpich" AND module STREQUAL "mpi")
      set(expected STATISTICS "collectives.allreduce.handled > 0" NO_OUTPUT ".+")
    endif()
    openhcoll_add_mpi_run(fortran_${module} FAMILY ${family} RANKS 2 TIMEOUT 60
                          COMMAND ${program} ${module} ${expected})
  endforeach()
  if(family STREQUAL "mpich")
    # Rank 0 is hooked and rank 1 is not.
    openhcoll_add_mpi_run(fortran_mixed FAMILY ${family} RANKS 2 TIMEOUT 60
      COMMAND sh -c "exec ${program} $(test $PMI_RANK = 0 && echo mpi || echo f08)"
      OUTPUT_ONCE "rank 1: .*runs without OpenHcoll")
  endif()
endif()

set(python /usr/bin/python3)
execute_process(COMMAND ${python} -c "import mpi4py
mpi4py.rc.initialize = False
from mpi4py import MPI
print(MPI.get_vendor()[0].replace(' ', '').lower(), end='')"
                OUTPUT_VARIABLE family_of_mpi4py ERROR_QUIET)
if(family_of_mpi4py STREQUAL family)
  openhcoll_add_mpi_run(mpi4py FAMILY ${family} RANKS 3 TIMEOUT 60 ENVIRONMENT HCOLL_VIRTUAL_NODES=2
    COMMAND ${python} -c "
import array, subprocess
from mpi4py import MPI
comm = MPI.COMM_WORLD
values = array.array('d', [comm.rank + 1] * 1000)
comm.Allreduce(MPI.IN_PLACE, values)
comm.Iallreduce(MPI.IN_PLACE, values).Wait()
assert set(values) == {18}
assert comm.Dup().allgather(str(comm.rank)) == ['0', '1', '2']
assert subprocess.check_output(['echo', 'no MPI here']).strip() == b'no MPI here'"
    STATISTICS "collectives.allreduce.handled == 1" "collectives.iallreduce.handled == 1"
               "collectives.allgatherv.handled == 1" "collectives.*.fallback == 0"
    NO_OUTPUT ".+")
endif()
