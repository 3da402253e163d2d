# It links the core for the rules and the catalogue. The calls that it times go to the preloaded one.
add_library(tool_tune STATIC bands.cpp candidates.cpp comparison.cpp confirmation.cpp entry.cpp
  job_timer.cpp merge.cpp options.cpp screening.cpp search.cpp significance.cpp store.cpp tuner.cpp)
target_link_libraries(tool_tune PUBLIC openhcoll_core tool_bench PRIVATE running_runtime)

openhcoll_add_mpi_tool(hcoll-tune tool_tune)
