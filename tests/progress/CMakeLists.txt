target_sources(foundations_test PRIVATE engine_test.cpp outbox_test.cpp ranks_as_threads_test.cpp resources_test.cpp
                                        random_traffic_test.cpp single_copy_test.cpp slot_writer_test.cpp
                                        task_test.cpp transport_test.cpp)

openhcoll_add_unit_test(backoff backoff_test.cpp)
target_link_options(backoff_test PRIVATE
                    LINKER:--wrap=sched_yield,--wrap=_ZNSt6chrono3_V212steady_clock3nowEv)
