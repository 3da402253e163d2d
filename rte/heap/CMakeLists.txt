add_library(heap_extents STATIC extents.c)
target_include_directories(heap_extents PUBLIC ${PROJECT_SOURCE_DIR})

add_library(openhcoll-heap MODULE heap.c malloc.c)
target_compile_definitions(openhcoll-heap PRIVATE _GNU_SOURCE)
target_link_libraries(openhcoll-heap PRIVATE heap_extents ${CMAKE_DL_LIBS} Threads::Threads)
target_link_options(openhcoll-heap PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/heap.map)
openhcoll_place(openhcoll-heap lib/openhcoll)
add_dependencies(openhcoll-preload openhcoll-heap)

# It stands in for malloc in every program that hcoll-run starts.
foreach(target heap_extents openhcoll-heap)
  target_compile_options(${target} PRIVATE -fno-sanitize=all -fno-builtin-malloc -fno-builtin-free)
  target_link_options(${target} PRIVATE -fno-sanitize=all)
endforeach()
