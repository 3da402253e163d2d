add_library(tool_launch STATIC launch.cpp launchers_mpi.cpp preload.cpp ${PROJECT_SOURCE_DIR}/base/text.cpp)
target_include_directories(tool_launch PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(tool_launch PUBLIC OPENHCOLL_VERSION="${PROJECT_VERSION}")

set_property(SOURCE launchers_mpi.cpp PROPERTY COMPILE_DEFINITIONS
  OPENMPI_LIBRARY="${OPENHCOLL_MPI_LIBRARY_openmpi}" OPENMPI_LAUNCHER="${OPENHCOLL_MPIEXEC_openmpi}"
  MPICH_LIBRARY="${OPENHCOLL_MPI_LIBRARY_mpich}" MPICH_LAUNCHER="${OPENHCOLL_MPIEXEC_mpich}")

add_library(running_runtime STATIC running.c)
target_include_directories(running_runtime PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(running_runtime PRIVATE _GNU_SOURCE)
target_link_libraries(running_runtime PRIVATE ${CMAKE_DL_LIBS})

add_library(tool_options STATIC option_parser.cpp)
target_link_libraries(tool_options PUBLIC tool_launch PRIVATE CLI11::CLI11)
openhcoll_optimise(tool_options -O1 tools/common/option_parser.cpp)

add_library(tool_recording STATIC recording.cpp)
target_include_directories(tool_recording PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tool_recording PUBLIC tool_launch PRIVATE nlohmann_json::nlohmann_json)
openhcoll_optimise(tool_recording -O1 tools/common/recording.cpp)

# The command `name`, and behind it a build for each MPI of the folder's main.cpp with `library`.
# The folder may have a launcher.cpp of its own.
function(openhcoll_add_mpi_tool name library)
  find_file(launcher launcher.cpp PATHS ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tools/common
            NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
  add_executable(${name} ${launcher})
  target_link_libraries(${name} PRIVATE tool_launch)
  set_property(SOURCE ${launcher} PROPERTY COMPILE_DEFINITIONS COMMAND_NAME="${name}")
  openhcoll_place(${name} bin)

  add_library(${name}-main OBJECT main.cpp)
  target_link_libraries(${name}-main PUBLIC ${library})
  foreach(family IN LISTS OPENHCOLL_MPIS)
    add_executable(${name}-${family})
    target_link_libraries(${name}-${family} PRIVATE ${name}-main mpi_job_${family})
    openhcoll_place(${name}-${family} libexec/openhcoll)
    add_dependencies(${name} ${name}-${family})
  endforeach()
endfunction()
