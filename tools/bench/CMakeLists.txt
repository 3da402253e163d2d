add_executable(hcoll-bench launcher.cpp)
target_link_libraries(hcoll-bench PRIVATE tool_launch)
openhcoll_place(hcoll-bench bin)

# All but the MPI calls. It does not link the core, which must arrive as it does in any program.
add_library(tool_bench STATIC
  bench.cpp cell.cpp measure.cpp memory.cpp options.cpp report.cpp workload.cpp
  ${PROJECT_SOURCE_DIR}/algos/collective.cpp)
target_include_directories(tool_bench PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(tool_bench PUBLIC tool_launch PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
openhcoll_optimise(tool_bench -O1 tools/bench/bench.cpp tools/bench/options.cpp tools/bench/report.cpp)

foreach(family IN LISTS OPENHCOLL_MPIS)
  add_executable(hcoll-bench-${family} mpi_main.cpp)
  target_link_libraries(hcoll-bench-${family} PRIVATE tool_bench mpi_${family} running_runtime)
  openhcoll_place(hcoll-bench-${family} libexec/openhcoll)
  add_dependencies(hcoll-bench hcoll-bench-${family})
endforeach()
