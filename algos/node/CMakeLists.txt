target_sources(openhcoll_core PRIVATE catalogue.cpp exchange.cpp sliced.cpp)
