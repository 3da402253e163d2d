#include "progress/transport/shm/segment.hpp"

#include <fcntl.h>
#include <numa.h>
#include <numaif.h>
#include <sys/mman.h>

#include <cerrno>
#include <utility>

namespace openhcoll::shm {
namespace {

/// A preference only: where it is refused, the pages go where this thread runs.
void prefer_numa_node(std::byte* memory, std::size_t bytes, int numa_node) {
  if (numa_node < 0 || numa_available() < 0) return;
  bitmask* nodes = numa_allocate_nodemask();
  numa_bitmask_setbit(nodes, numa_node);
  mbind(memory, bytes, MPOL_PREFERRED, nodes->maskp, nodes->size + 1, 0);
  numa_free_nodemask(nodes);
}

/// An aligned address at which `bytes` were free just now, as a hint for mmap.
void* free_huge_pages(std::size_t bytes) {
  void* range = mmap(nullptr, bytes + huge_page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (range == MAP_FAILED) return nullptr;
  munmap(range, bytes + huge_page);
  return reinterpret_cast<void*>(round_up(reinterpret_cast<std::uintptr_t>(range), huge_page));
}

/// MADV_COLLAPSE of Linux 6.1, which older headers lack. It works even where shared memory gets no
/// huge pages by itself.
constexpr int collapse_into_huge_pages = 25;

}  // namespace

Segment::Segment(File file, std::size_t bytes) : file_(std::move(file)), bytes_(bytes) {
  void* memory = mmap(free_huge_pages(bytes), bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                      file_.descriptor(), 0);
  if (memory == MAP_FAILED) fail(errno, "mapping shared memory");
  data_ = static_cast<std::byte*>(memory);
}

Segment::~Segment() { munmap(data_, bytes_); }

void Segment::claim(std::size_t offset, std::size_t bytes, int numa_node) const {
  prefer_numa_node(data_ + offset, bytes, numa_node);
  int error = EINTR;
  while (error == EINTR) {
    error =
        posix_fallocate(file_.descriptor(), static_cast<off_t>(offset), static_cast<off_t>(bytes));
  }
  if (error != 0) fail(error, "reserving " + std::to_string(bytes / kib) + " KiB of shared memory");
  if (bytes >= huge_page) madvise(data_ + offset, bytes, collapse_into_huge_pages);
}

}  // namespace openhcoll::shm
