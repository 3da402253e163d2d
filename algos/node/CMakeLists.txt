target_sources(openhcoll_core PRIVATE
  catalogue.cpp exchange.cpp levelled.cpp nesting.cpp sliced.cpp)
