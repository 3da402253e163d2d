#include "progress/shm/region.hpp"

#include <unistd.h>

#include <algorithm>

namespace openhcoll::shm {
namespace {

constexpr std::size_t short_slot_bytes = 2 * kib;

}  // namespace

RegionLayout::RegionLayout(int ranks, int slot_count, std::size_t slot_bytes)
    : ranks_(ranks),
      // Enough for a writer to run a whole ring ahead, and for two alltoalls.
      short_slots_{ranks * sizeof(Link), short_slot_bytes, std::max<int>(ring_cells, 2 * ranks)},
      long_slots_{short_slots_.end(), round_up(slot_bytes, 2 * cache_line), slot_count},
      region_bytes_(round_up(long_slots_.end(), sysconf(_SC_PAGESIZE))) {}

}  // namespace openhcoll::shm
