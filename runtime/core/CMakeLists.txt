target_sources(openhcoll_core PRIVATE
  chunked_packing.cpp columns.cpp context.cpp declined_request.cpp fast_route.cpp gpu_routing.cpp
  intercomm_groups.cpp known_groups.cpp plan_cache.cpp host_calls.cpp reports.cpp request.cpp runtime.cpp
  services.cpp staged_request.cpp)

# Its flattened functions take minutes to compile with a sanitizer's checks in each.
if(OPENHCOLL_SANITIZE)
  set_source_files_properties(fast_route.cpp TARGET_DIRECTORY openhcoll_core PROPERTIES COMPILE_OPTIONS -fno-inline SKIP_PRECOMPILE_HEADERS ON)
endif()
