target_sources(openhcoll_core PRIVATE
  chunked_packing.cpp columns.cpp context.cpp fast_route.cpp gpu_routing.cpp
  intercomm_groups.cpp known_groups.cpp plan_cache.cpp host_calls.cpp reports.cpp request.cpp runtime.cpp
  services.cpp staged_request.cpp)
