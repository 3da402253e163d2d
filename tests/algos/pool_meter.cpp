// Only the pool allocates with an alignment, so those operators are replaced to watch it.
#include "tests/algos/pool_meter.hpp"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <new>
#include <thread>

namespace {

thread_local std::size_t held_bytes = 0;
thread_local std::size_t peak_bytes = 0;

}  // namespace

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  void* memory = nullptr;
  if (posix_memalign(&memory, static_cast<std::size_t>(alignment), bytes) != 0) {
    throw std::bad_alloc();
  }
  held_bytes += malloc_usable_size(memory);
  peak_bytes = std::max(peak_bytes, held_bytes);
  return memory;
}

void operator delete(void* memory, std::align_val_t /*unused*/) noexcept {
  held_bytes -= malloc_usable_size(memory);
  std::free(memory);
}

namespace openhcoll::testing {

std::size_t peak_pool_bytes(const std::function<void()>& work) {
  std::size_t peak = 0;
  std::thread with_empty_pool([&] {
    work();
    peak = peak_bytes;
  });
  with_empty_pool.join();
  return peak;
}

}  // namespace openhcoll::testing
