target_sources(foundations_test PRIVATE ranks_as_threads_test.cpp resources_test.cpp slot_writer_test.cpp
                                        task_test.cpp transport_test.cpp)
