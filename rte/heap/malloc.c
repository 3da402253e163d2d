/* The C library's allocator, with large blocks taken from the shared heap once the core has opened
 * it. Everything else goes to the next allocator, as does whatever the heap has no room for. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "rte/heap/heap.h"

#define EXPORTED __attribute__((visibility("default")))

static const size_t usual_alignment = 16;

static struct {
  void* (*malloc)(size_t);
  void* (*calloc)(size_t, size_t);
  void* (*realloc)(void*, size_t);
  void (*free)(void*);
  int (*posix_memalign)(void**, size_t, size_t);
  void* (*aligned_alloc)(size_t, size_t);
  void* (*memalign)(size_t, size_t);
  size_t (*malloc_usable_size)(void*);
  int (*madvise)(void*, size_t, int);
} next;

/* The first call comes before any second thread. False in a call from dlsym, which copes. */
static __attribute__((noinline)) bool find_next(void) {
  static bool has_begun;
  if (has_begun) return false;
  has_begun = true;
#define FIND(name) next.name = dlsym(RTLD_NEXT, #name)
  FIND(calloc), FIND(realloc), FIND(free), FIND(posix_memalign), FIND(aligned_alloc);
  FIND(memalign), FIND(malloc_usable_size), FIND(madvise), FIND(malloc);
  heap_register_fork_handlers();
  return true;
}

static bool has_next(void) { return next.malloc != NULL || find_next(); }

static void* from_heap(size_t bytes, size_t alignment, bool zeroed) {
  const bool is_for_heap =
      bytes >= OPENHCOLL_HEAP_UNIT && alignment != 0 && (alignment & (alignment - 1)) == 0;
  return is_for_heap ? heap_allocate(bytes, alignment, zeroed) : NULL;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved */

EXPORTED void* malloc(size_t bytes) {
  void* block = from_heap(bytes, usual_alignment, false);
  return block == NULL && has_next() ? next.malloc(bytes) : block;
}

EXPORTED void* calloc(size_t count, size_t size) {
  size_t bytes = 0;
  void* block =
      __builtin_mul_overflow(count, size, &bytes) ? NULL : from_heap(bytes, usual_alignment, true);
  return block == NULL && has_next() ? next.calloc(count, size) : block;
}

EXPORTED int posix_memalign(void** result, size_t alignment, size_t bytes) {
  void* block = alignment >= sizeof(void*) ? from_heap(bytes, alignment, false) : NULL;
  if (block == NULL) return has_next() ? next.posix_memalign(result, alignment, bytes) : ENOMEM;
  *result = block;
  return 0;
}

EXPORTED void* aligned_alloc(size_t alignment, size_t bytes) {
  void* block = from_heap(bytes, alignment, false);
  return block == NULL && has_next() ? next.aligned_alloc(alignment, bytes) : block;
}

EXPORTED void* memalign(size_t alignment, size_t bytes) {
  void* block = from_heap(bytes, alignment, false);
  return block == NULL && has_next() ? next.memalign(alignment, bytes) : block;
}

EXPORTED void free(void* block) {
  if (heap_contains(block)) {
    heap_free(block);
  } else if (has_next()) {
    next.free(block);
  }
}

EXPORTED size_t malloc_usable_size(void* block) {
  if (heap_contains(block)) return heap_usable_bytes(block);
  return has_next() ? next.malloc_usable_size(block) : 0;
}

/* The C library grows a large block by remapping it. A copy does as well if the block gets room to
 * grow into, which costs no memory until it is touched. */
EXPORTED void* realloc(void* block, size_t bytes) {
  if (block == NULL) return malloc(bytes);
  const bool is_in_heap = heap_contains(block);
  if (!is_in_heap && (bytes < OPENHCOLL_HEAP_UNIT || heap_range.bytes == 0)) {
    return has_next() ? next.realloc(block, bytes) : NULL;
  }
  const size_t held = malloc_usable_size(block);
  if (bytes <= held && bytes >= held / 4) return block;

  void* moved = bytes < heap_range.bytes ? from_heap(2 * bytes, usual_alignment, false) : NULL;
  if (moved == NULL && !is_in_heap) return next.realloc(block, bytes);
  if (bytes != 0) {
    if (moved == NULL) moved = next.malloc(bytes);
    if (moved == NULL) return NULL;
    memcpy(moved, block, bytes < held ? bytes : held);
  }
  free(block);
  return moved;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* On shared memory these two would leave the contents, and the memory in use. */
EXPORTED int heap_madvise(void* address, size_t bytes, int advice) {
  const bool discards = advice == MADV_DONTNEED || advice == MADV_FREE;
  if (discards && heap_contains(address) && heap_is_shared()) advice = MADV_REMOVE;
  return has_next() ? next.madvise(address, bytes, advice) : -1;
}

/* Programs bind to these versions, but dlsym passes over them. An MPI's memory hooks find madvise
 * with dlsym and overwrite its code, and that must be the C library's. */
__asm__(".symver heap_madvise, madvise@GLIBC_2.2.5");
EXPORTED int heap_madvise_of_later_ports(void*, size_t, int) __attribute__((alias("heap_madvise")));
__asm__(".symver heap_madvise_of_later_ports, madvise@GLIBC_2.17");

static bool is_in_c_library(const void* function) {
  Dl_info own;
  Dl_info c_library;
  return dladdr(function, &own) && dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &c_library) &&
         own.dli_fbase == c_library.dli_fbase;
}

static const char* const not_ours = "the program has an allocator of its own";

/* These calls go where the program's do. */
static const char* try_as_the_program(void) {
  char* block = malloc(2 * (size_t)OPENHCOLL_HEAP_UNIT);
  const char* failure = heap_contains(block) ? NULL : not_ours;
  if (failure == NULL) {
    const size_t page = getpagesize();
    volatile char* whole_page = block + (-(uintptr_t)block & (page - 1));
    *whole_page = 1;
    madvise((void*)whole_page, page, MADV_DONTNEED);
    if (*whole_page != 0) failure = "a memory hook takes the program's calls of madvise";
  }
  free(block);
  return failure;
}

/* Another allocator may offer functions of its own that would not know our blocks. */
EXPORTED const char* openhcoll_open_heap(size_t most_bytes, struct openhcoll_heap* heap) {
  if (!has_next() || !is_in_c_library(next.malloc)) return not_ours;
  const char* failure = heap_open(most_bytes, heap);
  if (failure == NULL) failure = try_as_the_program();
  if (failure != NULL) heap_close();
  return failure;
}
