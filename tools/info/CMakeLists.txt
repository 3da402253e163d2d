add_executable(hcoll-info algorithms.cpp explain.cpp main.cpp options.cpp)
target_link_libraries(hcoll-info PRIVATE openhcoll_core tool_launch CLI11::CLI11)
openhcoll_place(hcoll-info bin)
openhcoll_optimise(hcoll-info -O1 tools/info/*.cpp)
