target_sources(foundations_test PRIVATE task_test.cpp transport_test.cpp)
