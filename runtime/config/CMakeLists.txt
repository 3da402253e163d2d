target_sources(openhcoll_core PRIVATE host_tuning.cpp option_table.cpp options.cpp settings.cpp site_file.cpp source.cpp)
add_subdirectory(rules)
