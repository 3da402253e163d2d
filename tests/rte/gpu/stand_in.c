/* Stands in for the CUDA driver. Its addresses are mapped without any permission, so whoever
 * touches them crashes. It is as strict as the driver's documents allow: a copy needs the memory's
 * context to be current, and happens only when its stream is synchronised. */
#define _GNU_SOURCE
#include "stand_in.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, NOT_INITIALIZED = 3, INVALID_CONTEXT = 201, LOST = 700 };
enum { HOST = 1, DEVICE = 2, UNIFIED = 4, ORDINAL = 1, DEVICE_HANDLE = 7, MOST_ALLOCATIONS = 64 };

struct Allocation {
  char* address;
  char* contents;
  size_t bytes;
  enum stand_in_memory kind;
};

struct End {
  size_t x, y;
  unsigned type;
  void* host;
  char* address;
  void* array;
  size_t pitch;
};

struct Copy {
  struct End from, to;
  size_t width, height;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct Allocation allocations[MOST_ALLOCATIONS];
static struct stand_in_counts counts;
static atomic_int contexts_held, initialised, lost;
static char own_context, primary_context;

static _Thread_local void* current_context;
static _Thread_local struct Copy* queue;
static _Thread_local size_t queued;

/* All zero for an address of the host's. */
static struct Allocation holding(const char* address) {
  struct Allocation found = {0};
  pthread_mutex_lock(&mutex);
  for (const struct Allocation* one = allocations; one != allocations + MOST_ALLOCATIONS; ++one) {
    if ((uintptr_t)address - (uintptr_t)one->address < one->bytes) found = *one;
  }
  pthread_mutex_unlock(&mutex);
  return found;
}

static void* behind(const void* address) {
  const struct Allocation found = holding(address);
  return found.bytes != 0 ? found.contents + ((const char*)address - found.address)
                          : (void*)address;
}

static void* allocate(size_t bytes, enum stand_in_memory kind) {
  struct Allocation made = {NULL, calloc(bytes, 1), bytes, kind};
  made.address = kind == STAND_IN_PINNED
                     ? made.contents
                     : mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_mutex_lock(&mutex);
  struct Allocation* slot = allocations;
  while (slot->bytes != 0) {
    if (++slot == allocations + MOST_ALLOCATIONS) abort();
  }
  *slot = made;
  pthread_mutex_unlock(&mutex);
  initialised = 1;
  return made.address;
}

static void release(void* address) {
  pthread_mutex_lock(&mutex);
  for (struct Allocation* one = allocations; one != allocations + MOST_ALLOCATIONS; ++one) {
    if (one->address != address) continue;
    if (one->kind != STAND_IN_PINNED) munmap(address, one->bytes);
    free(one->contents);
    *one = (struct Allocation){0};
  }
  pthread_mutex_unlock(&mutex);
}

static struct stand_in_counts take_counts(void) {
  pthread_mutex_lock(&mutex);
  struct stand_in_counts taken = counts;
  counts = (struct stand_in_counts){0};
  pthread_mutex_unlock(&mutex);
  taken.contexts_held = contexts_held;
  return taken;
}

static void lose_device(void) { lost = 1; }

const struct stand_in stand_in = {allocate, release, behind, take_counts, lose_device};

static int check_end(const struct End* end, const struct Copy* copy) {
  const struct Allocation found = holding(end->address);
  if (end->type != UNIFIED || end->x != 0 || end->y != 0 || end->pitch < copy->width) {
    return INVALID_VALUE;
  }
  if (found.bytes == 0) return SUCCESS;
  const size_t reach = (copy->height - 1) * end->pitch + copy->width;
  if (reach > (size_t)(found.address + found.bytes - end->address)) return INVALID_VALUE;
  const void* owner = found.kind == STAND_IN_POOL ? &primary_context : &own_context;
  return current_context == owner ? SUCCESS : INVALID_CONTEXT;
}

/* The driver's functions. */
/* NOLINTBEGIN(readability-identifier-naming) */

int cuPointerGetAttributes(unsigned count, const int* which, void** values, const char* address) {
  if (!initialised) return NOT_INITIALIZED;
  const struct Allocation found = holding(address);
  const int known = found.bytes != 0;
  const unsigned type = found.kind == STAND_IN_PINNED ? HOST : DEVICE;
  for (unsigned i = 0; i < count; ++i) {
    switch (which[i]) {
      case 1:
        *(void**)values[i] = known && found.kind != STAND_IN_POOL ? &own_context : NULL;
        break;
      case 2: *(unsigned*)values[i] = known ? type : 0; break;
      case 8: *(unsigned*)values[i] = found.kind == STAND_IN_MANAGED; break;
      case 9: *(int*)values[i] = known ? ORDINAL : -2; break;
      default: return INVALID_VALUE;
    }
  }
  return SUCCESS;
}

int cuGetErrorName(int error, const char** name) {
  *name = error == LOST ? "CUDA_ERROR_ILLEGAL_ADDRESS" : NULL;
  return error == LOST ? SUCCESS : INVALID_VALUE;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = DEVICE_HANDLE;
  return ordinal == ORDINAL ? SUCCESS : INVALID_VALUE;
}

int cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active) {
  *flags = 0;
  *active = device == DEVICE_HANDLE;
  return SUCCESS;
}

int cuDevicePrimaryCtxRetain(void** context, int device) {
  *context = &primary_context;
  ++contexts_held;
  return device == DEVICE_HANDLE ? SUCCESS : INVALID_VALUE;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  contexts_held -= device == DEVICE_HANDLE;
  return SUCCESS;
}

int cuCtxPushCurrent_v2(void* context) {
  current_context = context;
  ++contexts_held;
  return SUCCESS;
}

int cuCtxPopCurrent_v2(void** context) {
  *context = current_context;
  current_context = NULL;
  --contexts_held;
  return SUCCESS;
}

int cuMemcpy2DAsync_v2(const struct Copy* copy, void* stream) {
  if (lost) return LOST;
  if (current_context == NULL) return INVALID_CONTEXT;
  if ((uintptr_t)stream != 2) return INVALID_VALUE; /* any but the thread's own might wait long */
  int error = check_end(&copy->from, copy);
  if (error == SUCCESS) error = check_end(&copy->to, copy);
  if (error != SUCCESS) return error;
  struct Copy* longer = realloc(queue, (queued + 1) * sizeof *queue);
  if (longer == NULL) abort();
  queue = longer;
  queue[queued++] = *copy;
  return SUCCESS;
}

int cuMemcpyAsync(char* to, char* from, size_t bytes, void* stream) {
  const struct Copy row = {{.type = UNIFIED, .address = from, .pitch = bytes},
                           {.type = UNIFIED, .address = to, .pitch = bytes},
                           bytes,
                           1};
  return cuMemcpy2DAsync_v2(&row, stream);
}

int cuStreamSynchronize(void* stream) {
  if (current_context == NULL || (uintptr_t)stream != 2) return INVALID_CONTEXT;
  for (size_t i = 0; i < queued; ++i) {
    const struct Copy* copy = &queue[i];
    const char* from = behind(copy->from.address);
    char* to = behind(copy->to.address);
    for (size_t row = 0; row < copy->height; ++row) {
      memcpy(to + row * copy->to.pitch, from + row * copy->from.pitch, copy->width);
    }
    const size_t bytes = copy->width * copy->height;
    pthread_mutex_lock(&mutex);
    ++counts.copies;
    if (from != copy->from.address) counts.bytes_read += bytes;
    if (to != copy->to.address) counts.bytes_written += bytes;
    if (bytes > counts.longest_copy) counts.longest_copy = bytes;
    pthread_mutex_unlock(&mutex);
  }
  free(queue);
  queue = NULL;
  queued = 0;
  return SUCCESS;
}

/* NOLINTEND(readability-identifier-naming) */
