openhcoll_add_unit_test(settings selection_test.cpp settings_test.cpp site_test.cpp tuning_file_test.cpp)

openhcoll_add_unit_test(api api_arguments_test.cpp api_from_c.c api_test.cpp fast_path_test.cpp
  mixed_paths_test.cpp replace_rules_test.cpp thread_host.cpp threads_test.cpp)
target_link_libraries(api_test PRIVATE openhcoll)
set_source_files_properties(api_from_c.c PROPERTIES COMPILE_OPTIONS "-std=c99;-pedantic-errors")

openhcoll_add_unit_test(diagnosis diagnosis_test.cpp thread_host.cpp)
target_link_libraries(diagnosis_test PRIVATE openhcoll nlohmann_json::nlohmann_json)
openhcoll_optimise(diagnosis_test -O0 tests/runtime/diagnosis_test.cpp)

openhcoll_add_unit_test(multicast multicast_test.cpp thread_host.cpp)
target_link_libraries(multicast_test PRIVATE openhcoll)
openhcoll_optimise(multicast_test -O0 tests/runtime/multicast_test.cpp)
