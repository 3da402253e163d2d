add_library(tool_launch STATIC launch.cpp preload.cpp ${PROJECT_SOURCE_DIR}/base/text.cpp)
target_include_directories(tool_launch PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(tool_launch PUBLIC OPENHCOLL_VERSION="${PROJECT_VERSION}")

add_library(running_runtime STATIC running.c)
target_include_directories(running_runtime PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(running_runtime PRIVATE _GNU_SOURCE)
target_link_libraries(running_runtime PRIVATE ${CMAKE_DL_LIBS})

add_library(tool_options STATIC option_parser.cpp)
target_link_libraries(tool_options PUBLIC tool_launch PRIVATE CLI11::CLI11)
openhcoll_optimise(tool_options -O1 tools/common/option_parser.cpp)

# The command `name`, and behind it a build for each MPI of the folder's main.cpp with `library`.
function(openhcoll_add_timing_tool name library)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/tools/common/launcher.cpp)
  target_link_libraries(${name} PRIVATE tool_launch)
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/tools/common/launcher.cpp
               PROPERTY COMPILE_DEFINITIONS COMMAND_NAME="${name}")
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
