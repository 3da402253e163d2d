target_sources(openhcoll_core PRIVATE
  cache.cpp circulant.cpp exchange.cpp hops.cpp nesting.cpp pairing.cpp trees.cpp)
