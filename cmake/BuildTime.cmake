# Keeps a build from clean short: most of its time would go into parsing the standard library again
# and again, and into optimising code that runs once.

# Compiles some of `target`'s sources at another optimisation `level`: -O1 for code that runs once.
# Paths count from the top of the source tree, and may hold wildcards.
function(openhcoll_optimise target level)
  if(NOT CMAKE_BUILD_TYPE STREQUAL "Release")
    return()
  endif()
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB sources ${ARGN})
  # GCC 12 can crash on headers that were precompiled at another level.
  set_source_files_properties(${sources} TARGET_DIRECTORY ${target}
                              PROPERTIES COMPILE_OPTIONS ${level} SKIP_PRECOMPILE_HEADERS ON)
endfunction()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/CMakeFiles/standard_headers.cpp CONTENT "")
add_library(standard_headers OBJECT ${PROJECT_BINARY_DIR}/CMakeFiles/standard_headers.cpp)
target_precompile_headers(standard_headers PRIVATE
  <algorithm> <array> <atomic> <chrono> <condition_variable> <coroutine> <filesystem> <fstream>
  <functional> <map> <memory> <mutex> <numeric> <optional> <set> <span> <sstream> <string> <thread>
  <unordered_map> <vector>)

# Gives the precompiled headers to every C++ target in `folder` and below that has none of its own.
function(openhcoll_precompile_in folder)
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_property(sources TARGET ${target} PROPERTY SOURCES)
    get_property(own_headers TARGET ${target} PROPERTY PRECOMPILE_HEADERS)
    get_property(reused TARGET ${target} PROPERTY PRECOMPILE_HEADERS_REUSE_FROM)
    if(sources MATCHES "\\.cpp" AND NOT sources MATCHES "\\.c(;|$)" AND NOT own_headers AND NOT reused)
      target_precompile_headers(${target} REUSE_FROM standard_headers)
    endif()
  endforeach()
  get_property(children DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    openhcoll_precompile_in(${child})
  endforeach()
endfunction()
