# The cures are those of the manual.
set(page ${PROJECT_SOURCE_DIR}/docs/troubleshooting.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} troubleshooting)
file(CONFIGURE OUTPUT troubleshooting.md.inc CONTENT "R\"page(@troubleshooting@)page\"\n" @ONLY)

add_library(tool_check STATIC checks.cpp cures.cpp findings.cpp)
target_include_directories(tool_check PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tool_check PUBLIC tool_bench running_runtime PRIVATE nlohmann_json::nlohmann_json)
openhcoll_optimise(tool_check -O1 tools/check/checks.cpp tools/check/cures.cpp)

openhcoll_add_mpi_tool(hcoll-check tool_check)
