# All but the MPI calls. It does not link the core, which must arrive as it does in any program.
add_library(tool_bench STATIC
  bench.cpp cell.cpp measure.cpp memory.cpp options.cpp page.cpp plot.cpp report.cpp workload.cpp
  ${PROJECT_SOURCE_DIR}/algos/collective.cpp ${PROJECT_SOURCE_DIR}/base/text.cpp)
target_include_directories(tool_bench PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tool_bench PUBLIC tool_options PRIVATE nlohmann_json::nlohmann_json)
openhcoll_optimise(tool_bench -O1 tools/bench/bench.cpp tools/bench/options.cpp tools/bench/report.cpp
  tools/bench/page.cpp tools/bench/plot.cpp)

# The style sheet, as a string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css)
file(READ page.css style_sheet)
file(CONFIGURE OUTPUT page.css.inc CONTENT "R\"css(\n@style_sheet@)css\"\n" @ONLY)
target_include_directories(tool_bench PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

foreach(family IN LISTS OPENHCOLL_MPIS)
  add_library(mpi_job_${family} STATIC mpi_job.cpp)
  target_link_libraries(mpi_job_${family} PRIVATE tool_bench mpi_${family} running_runtime)
endforeach()

openhcoll_add_timing_tool(hcoll-bench tool_bench)
