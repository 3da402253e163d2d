add_executable(hcoll-run main.cpp)
target_link_libraries(hcoll-run PRIVATE tool_launch)
openhcoll_place(hcoll-run bin)
