# All but the MPI calls. It does not link the core, which must arrive as it does in any program.
add_library(tool_bench STATIC
  bench.cpp cell.cpp measure.cpp memory.cpp options.cpp output_file.cpp page.cpp report.cpp workload.cpp
  ${PROJECT_SOURCE_DIR}/algos/collective.cpp)
target_include_directories(tool_bench PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tool_bench PUBLIC tool_options tool_recording tool_page PRIVATE nlohmann_json::nlohmann_json)
openhcoll_optimise(tool_bench -O1 tools/bench/bench.cpp tools/bench/options.cpp tools/bench/report.cpp
  tools/bench/page.cpp)

foreach(family IN LISTS OPENHCOLL_MPIS)
  add_library(mpi_job_${family} STATIC mpi_job.cpp)
  target_link_libraries(mpi_job_${family} PRIVATE tool_bench mpi_${family} running_runtime)
endforeach()

openhcoll_add_mpi_tool(hcoll-bench tool_bench)
