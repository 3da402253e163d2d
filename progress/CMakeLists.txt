target_sources(openhcoll_core PRIVATE channel.cpp operation.cpp transfer.cpp)
