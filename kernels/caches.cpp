#include "kernels/caches.hpp"

#include <unistd.h>

#include <algorithm>

#include "kernels/sweep.hpp"

namespace openhcoll {
namespace {

bool is_amd() {
#ifdef __x86_64__
  __builtin_cpu_init();
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

}  // namespace

const std::size_t core_cache_bytes = std::max<long>(sysconf(_SC_LEVEL2_CACHE_SIZE), 1 * mib);
const bool has_near_shared_cache = is_amd();
Sweep chosen_sweep = is_amd() ? Sweep::in_quarters : Sweep::prefetching;

}  // namespace openhcoll
