target_sources(openhcoll_core PRIVATE
  catalogue.cpp direct.cpp errands.cpp exchange.cpp levelled.cpp nesting.cpp sliced.cpp)
