add_library(tool_launch STATIC launch.cpp preload.cpp)
target_include_directories(tool_launch PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(tool_launch PUBLIC OPENHCOLL_VERSION="${PROJECT_VERSION}")
