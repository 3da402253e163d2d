// The core's side of the shared heap (rte/heap/). Failures throw std::runtime_error.
#pragma once

#include <span>

#include "progress/transport/shm/handover.hpp"
#include "progress/transport/shm/single_copy.hpp"

namespace openhcoll::shm {

/// What a peer needs to map a heap. Plain data, to be exchanged.
struct HeapReference {
  DescriptorReference file;
  std::uintptr_t address = 0;
  std::size_t bytes = 0;
};

/// Makes this process's large allocations come from its heap. `ranks` heaps are to be mapped.
HeapReference open_own_heap(int ranks);

/// Fills in `heaps` and `mappings`.
void map_heaps(std::span<const HeapReference> node, int me, SingleCopy& single_copy);

}  // namespace openhcoll::shm
