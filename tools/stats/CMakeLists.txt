add_executable(hcoll-stats main.cpp)
target_link_libraries(hcoll-stats PRIVATE tool_launch CLI11::CLI11 nlohmann_json::nlohmann_json)
openhcoll_place(hcoll-stats bin)
openhcoll_optimise(hcoll-stats -O1 tools/stats/main.cpp)
