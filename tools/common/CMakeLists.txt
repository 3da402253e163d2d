add_library(tool_launch STATIC launch.cpp preload.cpp)
target_include_directories(tool_launch PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(tool_launch PUBLIC OPENHCOLL_VERSION="${PROJECT_VERSION}")

add_library(running_runtime STATIC running.c)
target_include_directories(running_runtime PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(running_runtime PRIVATE _GNU_SOURCE)
target_link_libraries(running_runtime PRIVATE ${CMAKE_DL_LIBS})
