# It links the core for the rules and the catalogue. The calls that it times go to the preloaded one.
add_library(tool_tune STATIC bands.cpp candidates.cpp contest.cpp duel.cpp entry.cpp evidence.cpp
  job_lab.cpp merge.cpp options.cpp race.cpp search.cpp session.cpp store.cpp)
target_link_libraries(tool_tune PUBLIC openhcoll_core tool_bench PRIVATE running_runtime)

openhcoll_add_timing_tool(hcoll-tune tool_tune)
