add_subdirectory(common)
add_subdirectory(run)
add_subdirectory(bench)
