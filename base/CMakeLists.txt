target_sources(openhcoll_core PRIVATE pool.cpp text.cpp)
