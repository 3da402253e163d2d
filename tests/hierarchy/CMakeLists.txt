target_sources(foundations_test PRIVATE hierarchy_test.cpp levels_test.cpp)
