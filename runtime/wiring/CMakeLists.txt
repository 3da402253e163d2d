target_sources(openhcoll_core PRIVATE attempt.cpp network.cpp sharing.cpp wire_up.cpp)
