/* What the shared heap's library (rte/heap/) offers the core. */
#ifndef OPENHCOLL_PROGRESS_TRANSPORT_SHM_HEAP_INTERFACE_H
#define OPENHCOLL_PROGRESS_TRANSPORT_SHM_HEAP_INTERFACE_H

#include <stddef.h>

/* Shorter allocations never come from the heap. */
enum { OPENHCOLL_HEAP_UNIT = 64 * 1024 };

/* A mapping of a file, from the file's start. The file grows with the heap. */
struct openhcoll_heap {
  char* base;
  size_t bytes;
  int descriptor;
};

/* From now on, large allocations come from a heap of at most `most_bytes`, which lasts as long as
 * the process. Returns null, or why not. A second call describes the same heap. */
typedef const char* openhcoll_open_heap_function(size_t most_bytes, struct openhcoll_heap* heap);

#endif
