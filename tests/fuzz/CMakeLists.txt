target_sources(settings_test PRIVATE properties.cpp seeded_test.cpp)
target_link_libraries(settings_test PRIVATE tool_tune)
set_source_files_properties(seeded_test.cpp TARGET_DIRECTORY settings_test PROPERTIES
  COMPILE_DEFINITIONS FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")
