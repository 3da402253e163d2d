target_sources(openhcoll_core PRIVATE direct.cpp errands.cpp over_network.cpp)
