target_sources(openhcoll_core PRIVATE copy.cpp instruction_set.cpp reduce.cpp)
