/* The shared heap: large blocks in a nameless file that the node's other ranks can map. */
#ifndef OPENHCOLL_RTE_HEAP_HEAP_H
#define OPENHCOLL_RTE_HEAP_HEAP_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "progress/transport/shm/heap_interface.h"

/* Empty until the heap is open. `bytes` is written last. */
extern struct heap_range {
  char* base;
  atomic_size_t bytes;
} heap_range;

static inline bool heap_contains(const void* address) {
  const size_t bytes = atomic_load_explicit(&heap_range.bytes, memory_order_acquire);
  return bytes != 0 && (uintptr_t)address - (uintptr_t)heap_range.base < bytes;
}

openhcoll_open_heap_function heap_open;
/* No further blocks are made. */
void heap_close(void);

/* Handlers that are registered later run outside these, as they must. */
void heap_register_fork_handlers(void);
/* False in the child of a fork, whose blocks are private memory. */
bool heap_is_shared(void);

/* Null if the heap is not open or is full. `alignment` is a power of two. */
void* heap_allocate(size_t bytes, size_t alignment, bool zeroed);
void heap_free(void* block);
size_t heap_usable_bytes(const void* block);

#endif
