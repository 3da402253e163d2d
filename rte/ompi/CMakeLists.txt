# The Open MPI component, where Open MPI 4.1 or 5.0 has installed its internal headers.
if(NOT TARGET mpi_openmpi)
  return()
endif()
get_target_property(folders mpi_openmpi_headers INTERFACE_INCLUDE_DIRECTORIES)
find_file(configuration opal_config.h PATHS ${folders} PATH_SUFFIXES openmpi NO_DEFAULT_PATH NO_CACHE)
set(release "")
if(configuration)
  file(STRINGS ${configuration} lines REGEX "^#define OPAL_(MAJOR|MINOR|RELEASE)_VERSION ")
  string(REGEX MATCHALL "[0-9]+" numbers "${lines}")
  list(JOIN numbers . release)
endif()
if(NOT release MATCHES "^(4\\.1|5\\.0)\\.")
  message(STATUS "No Open MPI component: it needs the internal headers of Open MPI 4.1 or 5.0")
  return()
endif()
# With these, ROMIO starts collectives from the progress loop, in no fixed order with the program's.
file(STRINGS ${configuration} extensions REGEX "^#define OMPI_ENABLE_GREQUEST_EXTENSIONS 1")
if(extensions)
  message(STATUS "No Open MPI component: Open MPI was built with --enable-grequest-extensions")
  return()
endif()
# Debian 13 installs only some of the headers.
cmake_path(GET configuration PARENT_PATH internal_headers)
if(release MATCHES "^5")
  pkg_check_modules(PMIX QUIET pmix)  # which those of 5.0 include
  list(APPEND internal_headers ${PMIX_INCLUDE_DIRS})
endif()
include(CheckIncludeFiles)
set(CMAKE_REQUIRED_INCLUDES ${folders} ${internal_headers})
set(CMAKE_REQUIRED_FLAGS -idirafter${CMAKE_CURRENT_SOURCE_DIR}/missing)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
unset(OPENHCOLL_HAS_OPEN_MPI_HEADERS CACHE)
check_include_files("ompi_config.h;ompi/mca/coll/base/coll_base_util.h;ompi/mca/hook/base/base.h"
  OPENHCOLL_HAS_OPEN_MPI_HEADERS)
if(NOT OPENHCOLL_HAS_OPEN_MPI_HEADERS)
  message(STATUS "No Open MPI component: some internal headers of Open MPI ${release} are missing")
  return()
endif()
message(STATUS "Building the component for Open MPI ${release}")
set(OPENHCOLL_OPEN_MPI "Open MPI v${release}" PARENT_SCOPE)

get_target_property(libraries mpi_openmpi INTERFACE_LINK_LIBRARIES)
list(FILTER libraries INCLUDE REGEX "/libmpi\\.")
cmake_path(GET libraries PARENT_PATH library_folder)
find_library(open_pal open-pal HINTS ${library_folder} NO_CACHE REQUIRED)

add_library(open_mpi_internals INTERFACE)
target_include_directories(open_mpi_internals SYSTEM INTERFACE ${internal_headers})
target_include_directories(open_mpi_internals INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(open_mpi_internals INTERFACE
  $<$<COMPILE_LANGUAGE:C>:-idirafter${CMAKE_CURRENT_SOURCE_DIR}/missing>)
target_link_libraries(open_mpi_internals INTERFACE mpi_openmpi ${open_pal} ${CMAKE_DL_LIBS})

add_library(openhcoll-ompi MODULE
  adapter.cpp bypass.cpp collectives.cpp constructors.cpp module.c request.c requests.cpp startup.c)
target_link_libraries(openhcoll-ompi PRIVATE rte_mpi_openmpi open_mpi_internals)
target_link_options(openhcoll-ompi PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/adapter.map LINKER:--gc-sections)
openhcoll_place(openhcoll-ompi lib/openhcoll)
if(OPENHCOLL_SANITIZE STREQUAL "thread")
  # It is one half of Open MPI's completion protocol, and the half in libmpi is not instrumented.
  set_source_files_properties(request.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
endif()

# In a folder of its own, because Open MPI looks at every file there.
add_library(mca_coll_openhcoll MODULE component.c)
set_target_properties(mca_coll_openhcoll PROPERTIES PREFIX "")
target_compile_definitions(mca_coll_openhcoll PRIVATE
  OPENHCOLL_OPEN_MPI="Open MPI v${release}" OPENHCOLL_MAJOR=${PROJECT_VERSION_MAJOR}
  OPENHCOLL_MINOR=${PROJECT_VERSION_MINOR} OPENHCOLL_PATCH=${PROJECT_VERSION_PATCH})
target_link_libraries(mca_coll_openhcoll PRIVATE rte_start open_mpi_internals)
target_link_options(mca_coll_openhcoll PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/component.map)
openhcoll_place(mca_coll_openhcoll lib/openhcoll/openmpi)
add_dependencies(mca_coll_openhcoll openhcoll-ompi)
add_dependencies(openhcoll-preload mca_coll_openhcoll)
