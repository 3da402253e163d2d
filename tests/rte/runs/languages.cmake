# Programs in Fortran and Python, where the MPI in `family` has those bindings.
string(REGEX REPLACE "mpiexec([^/]*)$" "mpifort\\1" fortran ${OPENHCOLL_MPIEXEC_${family}})
# The iallreduce calls that each adapter takes within a communicator's constructor.
set(within_constructor_pmpi 0)
set(within_constructor_ompi 3)
execute_process(COMMAND ${fortran} --version RESULT_VARIABLE missing OUTPUT_QUIET ERROR_QUIET)
if(missing)
  foreach(adapter IN LISTS adapters_${family})
    openhcoll_skip_mpi_run(fortran_${adapter} ${family} "${fortran} is missing, or has no compiler")
  endforeach()
else()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/fortran_${family})
  set(sources ${CMAKE_CURRENT_SOURCE_DIR}/programs)
  file(MAKE_DIRECTORY ${folder})
  # mpif.h declares no interfaces. Open MPI 4 has its persistent collectives in an extension.
  set(flags -cpp -ffree-line-length-none -fallow-argument-mismatch -w)
  set(checks "")
  execute_process(COMMAND ${CMAKE_NM} -D ${OPENHCOLL_MPI_LIBRARY_${family}} OUTPUT_VARIABLE symbols)
  if(symbols MATCHES " PMPI_Alltoallw_init")
    list(APPEND flags -DWITH_PERSISTENT)
    list(APPEND checks "collectives.alltoallw_init.handled == 9")
  endif()
  if(family STREQUAL "mpich")
    list(APPEND flags -DWITH_NONBLOCKING_SECTIONS)
  endif()
  set(steps "")
  foreach(binding header mpi f08)
    list(APPEND steps COMMAND ${fortran} ${flags} -DBINDING_${binding} -DTHROUGH=through_${binding}
                              -c ${sources}/through_binding.f90 -o ${binding}.o)
  endforeach()
  add_custom_command(OUTPUT ${folder}/bindings ${steps}
    COMMAND ${fortran} ${flags} ${sources}/bindings.f90 header.o mpi.o f08.o -o bindings
    DEPENDS ${sources}/bindings.f90 ${sources}/through_binding.f90 WORKING_DIRECTORY ${folder})
  add_custom_target(fortran_${family} ALL DEPENDS ${folder}/bindings)

  foreach(collective ialltoallw barrier reduce)
    list(APPEND checks "collectives.${collective}.handled == 3")
  endforeach()
  list(APPEND checks "collectives.allreduce.handled == 15" "collectives.bcast.handled == 1"
    "collectives.allgather.handled > 2" "collectives.ibcast.handled > 2" "collectives.iscan.handled == 1"
    "collectives.*.fallback == 0" "collectives.*.warmup == 0")
  # Each rank starts MPI through another binding.
  foreach(adapter IN LISTS adapters_${family})
    math(EXPR iallreduces "3 * (1 + ${within_constructor_${adapter}})")
    openhcoll_add_mpi_run(fortran_${adapter} FAMILY ${family} ADAPTER ${adapter} RANKS 3 TIMEOUT 60
      COMMAND sh -c "set f08 mpi header && shift $PMI_RANK$OMPI_COMM_WORLD_RANK && exec ${folder}/bindings $1"
      ENVIRONMENT HCOLL_VIRTUAL_NODES=2
      STATISTICS ${checks} "collectives.iallreduce.handled == ${iallreduces}" NO_OUTPUT ".+")
  endforeach()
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
elseif(family_of_mpi4py)
  openhcoll_skip_mpi_run(mpi4py ${family} "the mpi4py of ${python} was built for ${family_of_mpi4py}")
else()
  openhcoll_skip_mpi_run(mpi4py ${family} "${python} cannot import mpi4py")
endif()
