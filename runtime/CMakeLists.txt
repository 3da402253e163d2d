add_subdirectory(selection)
add_subdirectory(settings)
