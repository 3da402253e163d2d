#include "progress/transport/shm/shared_heap.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cerrno>
#include <deque>
#include <stdexcept>

#include "progress/transport/shm/heap_interface.h"
#include "progress/transport/shm/segment.hpp"

namespace openhcoll::shm {
namespace {

/// An eighth of a process's addresses on x86-64.
constexpr std::size_t addresses_for_all_heaps = std::size_t{1} << 44;

}  // namespace

HeapReference open_own_heap(int ranks) {
  auto* const open =
      reinterpret_cast<openhcoll_open_heap_function*>(dlsym(RTLD_DEFAULT, "openhcoll_open_heap"));
  if (open == nullptr) {
    dlerror();  // it is not the program's error
    throw std::runtime_error("HCOLL_SHARED_HEAP was not set for this rank's hcoll-run");
  }
  openhcoll_heap heap{};
  if (const char* reason = open(addresses_for_all_heaps / ranks, &heap))
    throw std::runtime_error(reason);
  return {DescriptorReference::of(heap.descriptor), reinterpret_cast<std::uintptr_t>(heap.base),
          heap.bytes};
}

void map_heaps(std::span<const HeapReference> node, int me, SingleCopy& single_copy) {
  const auto mappings = std::make_shared<std::deque<Segment>>();
  single_copy.mappings = mappings;
  for (const HeapReference& heap : node) {
    auto* mapping = reinterpret_cast<std::byte*>(heap.address);
    if (&heap != &node[me]) {
      File file = open_through_proc(heap.file);
      if (!file) fail(errno, "opening another rank's heap through /proc");
      Segment& segment = mappings->emplace_back(std::move(file), heap.bytes);
      segment.close_file();
      mapping = segment.data();
      madvise(mapping, heap.bytes, MADV_DONTDUMP);
      madvise(mapping, heap.bytes, MADV_DONTFORK);
    }
    single_copy.heaps.push_back({heap.address, heap.bytes, mapping});
  }
}

}  // namespace openhcoll::shm
