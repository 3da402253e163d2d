#include "kernels/caches.hpp"

#ifdef __x86_64__
#include <cpuid.h>
#endif
#include <unistd.h>

#include <algorithm>

#include "kernels/sweep.hpp"

namespace openhcoll {
namespace {

constexpr unsigned not_amd = 0;
constexpr unsigned zen_5 = 0x1a;

unsigned amd_family() {
#ifdef __x86_64__
  __builtin_cpu_init();
  unsigned signature = 0;
  unsigned unused = 0;
  if (__builtin_cpu_is("amd") && __get_cpuid(1, &signature, &unused, &unused, &unused) != 0) {
    return (signature >> 8 & 0xf) + (signature >> 20 & 0xff);  // its base and its extension
  }
#endif
  return not_amd;
}

Sweep sweep_for(unsigned family) {
  if (family == not_amd) return Sweep::prefetching;
  return family < zen_5 ? Sweep::in_quarters : Sweep::straight;
}

}  // namespace

std::size_t second_level_cache_bytes() { return std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 0L); }

const std::size_t core_cache_bytes = std::max(second_level_cache_bytes(), 1 * mib);
const bool has_near_shared_cache = amd_family() != not_amd;
Sweep chosen_sweep = sweep_for(amd_family());

// sysconf may give the sum over all chiplets.
std::size_t near_shared_cache_bytes() {
#ifdef __x86_64__
  constexpr unsigned cache_properties = 0x8000001d;
  constexpr unsigned third_level = 3;
  unsigned kind = 0;
  unsigned shape = 0;
  unsigned last_set = 0;
  unsigned unused = 0;
  if (has_near_shared_cache &&
      __get_cpuid_count(cache_properties, third_level, &kind, &shape, &last_set, &unused) != 0 &&
      (kind >> 5 & 7) == third_level) {
    const std::size_t ways = (shape >> 22) + 1;
    const std::size_t partitions = (shape >> 12 & 0x3ff) + 1;
    return ways * partitions * cache_line * (std::size_t{last_set} + 1);
  }
#endif
  return 0;
}

}  // namespace openhcoll
