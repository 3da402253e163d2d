add_library(tool_advise STATIC advice.cpp page.cpp replay.cpp report.cpp)
target_link_libraries(tool_advise PUBLIC tool_bench running_runtime nlohmann_json::nlohmann_json)
openhcoll_optimise(tool_advise -O1 tools/advise/page.cpp tools/advise/report.cpp)

openhcoll_add_mpi_tool(hcoll-advise tool_advise)
