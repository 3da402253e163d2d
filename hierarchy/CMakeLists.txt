target_sources(openhcoll_core PRIVATE layout.cpp)
