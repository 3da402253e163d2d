target_sources(openhcoll_core PRIVATE catalogue.cpp direct.cpp exchange.cpp sliced.cpp)
target_sources(openhcoll_core PRIVATE levelled.cpp nesting.cpp)
