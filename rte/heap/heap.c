#include "rte/heap/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "rte/heap/extents.h"

static const size_t unit = OPENHCOLL_HEAP_UNIT;
static const size_t huge_page = 2 << 20;
static const size_t growth = 64 << 20;
/* As much as the C library keeps at most, so that a block in a loop is not faulted in each time. */
static const size_t most_dirty_bytes = 64 << 20;
/* Blocks that begin at one offset in their pages would compete for the same cache sets. */
static const size_t colour_step = 320;
static const size_t colours = 12;

struct heap_range heap_range;

/* The MPI's memory hooks call malloc, so no function that they hook is called under the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct extents extents;
static int descriptor = -1;
static struct stat identity;
static size_t blocks_made;
static atomic_bool is_closed;
static bool is_child;
static char* copy_for_child;
static _Thread_local __attribute__((tls_model("initial-exec"))) bool is_forking;

static size_t rounded_up(size_t bytes, size_t step) { return (bytes + step - 1) / step * step; }
static char* address_of(uint32_t first) { return heap_range.base + first * unit; }
static uint32_t unit_of(const void* block) { return ((const char*)block - heap_range.base) / unit; }
static size_t bytes_of(uint32_t first) { return extents.table[first].units * unit; }

/* A program may close descriptors that it does not know, and open others in their place. */
static bool has_descriptor(void) {
  struct stat now;
  return fstat(descriptor, &now) == 0 && now.st_dev == identity.st_dev &&
         now.st_ino == identity.st_ino;
}

static bool is_limited(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/* Then a page that cannot be had would be a bus error, where malloc would have returned null. */
static bool is_overcommit_strict(void) {
  char mode = '0';
  const int file = open("/proc/sys/vm/overcommit_memory", O_RDONLY | O_CLOEXEC);
  const bool is_strict = read(file, &mode, 1) == 1 && mode == '2';
  close(file);
  return is_strict;
}

static char* map_private(size_t bytes) {
  const long address = syscall(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
  return address != -1 ? (char*)address : NULL;
}

static const char* map_heap(size_t most_bytes) {
  if (is_limited(RLIMIT_AS)) return "ulimit -v is set";
  if (is_limited(RLIMIT_FSIZE)) return "ulimit -f is set";
  if (is_overcommit_strict()) return "vm.overcommit_memory is 2";
  struct sysinfo machine;
  sysinfo(&machine);
  const size_t memory = (machine.totalram + machine.totalswap) * machine.mem_unit;
  const size_t bytes = (memory < most_bytes ? memory : most_bytes) / growth * growth;

  descriptor = memfd_create("openhcoll-heap", MFD_CLOEXEC);
  if (descriptor < 0) return strerror(errno);
  char* base = MAP_FAILED;
  if (fchmod(descriptor, S_IRUSR | S_IWUSR) == 0 && fstat(descriptor, &identity) == 0) {
    base = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  }
  struct extent* table = base != MAP_FAILED ? (void*)map_private(bytes / unit * sizeof *table) : 0;
  if (table == NULL) {
    const char* reason = strerror(errno);
    if (base != MAP_FAILED) munmap(base, bytes);
    close(descriptor);
    return reason;
  }
  madvise(base, bytes, MADV_DONTDUMP);
  madvise(base, bytes, MADV_HUGEPAGE);
  extents_init(&extents, table);
  heap_range.base = base;
  atomic_store_explicit(&heap_range.bytes, bytes, memory_order_release);
  return NULL;
}

const char* heap_open(size_t most_bytes, struct openhcoll_heap* heap) {
  const char* failure = heap_range.bytes == 0 ? map_heap(most_bytes) : NULL;
  *heap = (struct openhcoll_heap){heap_range.base, heap_range.bytes, descriptor};
  return failure;
}

void heap_close(void) { is_closed = true; }

bool heap_is_shared(void) { return !is_child; }

/* The file ends where the runs do, because mlockall and a core dump visit every page of it. */
static bool grow(size_t bytes) {
  const size_t end = rounded_up(extents.end * unit + bytes, growth);
  if (end > heap_range.bytes || is_limited(RLIMIT_FSIZE) || !has_descriptor() ||
      ftruncate(descriptor, (off_t)end) != 0) {
    return false;
  }
  syscall(SYS_madvise, heap_range.base, end, MADV_DODUMP);
  extents_grow(&extents, end / unit - extents.end);
  return true;
}

void* heap_allocate(size_t bytes, size_t alignment, bool zeroed) {
  if (bytes >= heap_range.bytes || alignment > huge_page || is_closed || is_forking) return NULL;
  const int programs_error = errno;
  pthread_mutex_lock(&lock);
  const size_t colour = (blocks_made++ % colours * colour_step) & ~(alignment - 1);
  const size_t room = bytes + colour + alignment - 1;
  const uint32_t units = rounded_up(room, unit) / unit;
  enum extent_state state = EXTENT_DIRTY;
  uint32_t first = extents_take(&extents, units, state);
  if (first == 0) first = extents_take(&extents, units, state = EXTENT_CLEAN);
  if (first == 0 && grow(units * unit)) first = extents_take(&extents, units, state);
  char* block = NULL;
  if (first != 0) {
    block = (char*)rounded_up((uintptr_t)address_of(first) + colour, alignment);
    if (unit_of(block) != first) { /* a block begins in the first unit of its run */
      extents_split(&extents, first, unit_of(block) - first);
      extents_free(&extents, first, state);
    }
  }
  pthread_mutex_unlock(&lock);
  errno = programs_error;
  if (block != NULL && zeroed && state == EXTENT_DIRTY) memset(block, 0, bytes);
  return block;
}

/* Called and left with the lock. The MPI's registration cache learns of it through madvise. A run
 * whose pages stay, because the program has locked them, is never used again. */
static void release_pages(uint32_t first) {
  const size_t bytes = bytes_of(first);
  pthread_mutex_unlock(&lock);
  const bool is_clean = madvise(address_of(first), bytes, MADV_REMOVE) == 0 ||
                        (munlock(address_of(first), bytes) == 0 &&
                         madvise(address_of(first), bytes, MADV_REMOVE) == 0);
  pthread_mutex_lock(&lock);
  if (is_clean) extents_free(&extents, first, EXTENT_CLEAN);
}

void heap_free(void* block) {
  if (is_forking) return;
  const int programs_error = errno;
  const uint32_t first = unit_of(block);
  const size_t bytes = bytes_of(first);
  if (is_child) {
    madvise(address_of(first), bytes, MADV_DONTNEED);
  } else {
    pthread_mutex_lock(&lock);
    if (bytes > most_dirty_bytes) {
      release_pages(first);
    } else {
      while (extents.units_in[EXTENT_DIRTY] * unit + bytes > most_dirty_bytes) {
        release_pages(extents_take_any_dirty(&extents));
      }
      extents_free(&extents, first, EXTENT_DIRTY);
    }
    pthread_mutex_unlock(&lock);
  }
  errno = programs_error;
}

size_t heap_usable_bytes(const void* block) {
  const uint32_t first = unit_of(block);
  return address_of(first) + bytes_of(first) - (const char*)block;
}

/* A child must not see later writes of its parent's, so the parent copies the used blocks to
 * private memory before the fork, and the child moves that copy to where the heap was. */

/* Pages that were never touched are skipped, since reading them would give them memory. */
static void copy_touched_pages(off_t from, off_t end) {
  while ((from = lseek(descriptor, from, SEEK_DATA)) >= 0 && from < end) {
    const off_t hole = lseek(descriptor, from, SEEK_HOLE);
    const ssize_t bytes =
        pread(descriptor, copy_for_child + from, (hole < end ? hole : end) - from, from);
    if (bytes <= 0) return;
    from += bytes;
  }
}

static void before_fork(void) {
  if (heap_range.bytes == 0 || is_child) return;
  pthread_mutex_lock(&lock);
  is_forking = true;
  copy_for_child = map_private(extents.end * unit);
  const bool can_read_file = has_descriptor();
  for (uint32_t first = 1, end = 1; copy_for_child != NULL && first < extents.end; first = end) {
    const bool is_used = extents.table[first].state == EXTENT_USED;
    do {
      end += extents.table[end].units;
    } while (is_used && end < extents.end && extents.table[end].state == EXTENT_USED);
    if (is_used && can_read_file) {
      copy_touched_pages((off_t)(first * unit), (off_t)(end * unit));
    } else if (is_used) {
      memcpy(copy_for_child + first * unit, address_of(first), (end - first) * unit);
    }
  }
}

static void after_fork_in_parent(void) {
  if (!is_forking) return;
  if (copy_for_child != NULL) syscall(SYS_munmap, copy_for_child, extents.end * unit);
  is_forking = false;
  pthread_mutex_unlock(&lock);
}

/* Without a copy the child finds no access to the blocks, and so cannot harm its parent. */
static void after_fork_in_child(void) {
  if (!is_forking) return;
  const size_t bytes = extents.end * unit;
  syscall(SYS_mmap, heap_range.base, (size_t)heap_range.bytes, PROT_NONE,
          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0L);
  if (copy_for_child != NULL) {
    syscall(SYS_mremap, copy_for_child, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
            heap_range.base);
  }
  if (has_descriptor()) close(descriptor);
  is_child = is_closed = true;
  is_forking = false;
}

void heap_register_fork_handlers(void) {
  pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
