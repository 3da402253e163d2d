#include "base/pool.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <new>

namespace openhcoll::pool {
namespace {

constexpr std::size_t longest_usual = 8 * mib;
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t largest_kept = 0;  // lets the sanitizer see every block's true life
#else
constexpr std::size_t largest_kept = longest_usual;
#endif
constexpr std::size_t most_kept_per_thread = 24 * mib;
/// Added to each block's size against the limit above, to bound the number of short blocks.
/// A rank that runs ahead makes thousands, and one thread may free what another allocates.
constexpr std::size_t extra_weight = 2 * kib;
constexpr std::align_val_t alignment{cache_line};

struct FreeBlock {
  FreeBlock* next;
};

/// Free blocks by size class: class c holds blocks of 2^c bytes.
struct FreeLists {
  std::array<FreeBlock*, 24> first;
  std::size_t kept_bytes;
  bool emptied_at_exit;  // if not, nothing may be kept
};

// Plain data, so that using it costs no initialisation check.
constinit thread_local FreeLists free_lists{};

struct EmptyFreeListsAtThreadExit {
  EmptyFreeListsAtThreadExit() { free_lists.emptied_at_exit = true; }
  ~EmptyFreeListsAtThreadExit() {
    for (FreeBlock*& block : free_lists.first) {
      while (block != nullptr) ::operator delete(std::exchange(block, block->next), alignment);
    }
    free_lists.emptied_at_exit = false;
  }
};

std::size_t size_class(std::size_t bytes) {
  return std::bit_width(std::max(bytes, cache_line) - 1);
}

std::size_t weight_of(std::size_t size_class) {
  return extra_weight + (std::size_t{1} << size_class);
}

[[gnu::noinline]] void* allocate(std::size_t bytes) {
  thread_local const EmptyFreeListsAtThreadExit cleaner;
  return ::operator new(bytes, alignment);
}

/// glibc cannot fit an aligned block into the hole that one of its size has left, so a loop that
/// takes and frees one grows the heap several times over. A long block is therefore aligned here,
/// and has this before it.
struct LongBlock {
  void* allocation;
  std::size_t capacity;
};

/// One for all threads. glibc would keep a hole of this size in the arena of each thread that runs
/// a part of a call.
constinit std::atomic<LongBlock*> spare_long_block = nullptr;
/// glibc returns a longer one to the kernel.
constexpr std::size_t longest_spare = largest_kept != 0 ? 32 * mib : 0;

[[gnu::noinline]] void* allocate_long(std::size_t bytes) {
  if (LongBlock* spare = spare_long_block.exchange(nullptr)) {
    if (spare->capacity >= bytes) return spare + 1;
    ::operator delete(spare->allocation);
  }
  const std::size_t capacity = round_up(bytes, mib);  // so that similar sizes fit too
  auto* start = static_cast<std::byte*>(::operator new(capacity + 2 * cache_line));
  std::byte* block = start + 2 * cache_line - reinterpret_cast<std::uintptr_t>(start) % cache_line;
  new (block - sizeof(LongBlock)) LongBlock{start, capacity};
  return block;
}

void free_long(void* memory) {
  LongBlock* block = static_cast<LongBlock*>(memory) - 1;
  if (block->capacity <= longest_spare) block = spare_long_block.exchange(block);
  if (block != nullptr) ::operator delete(block->allocation);
}

}  // namespace

void* take(std::size_t bytes) {
  if (bytes > longest_usual) return allocate_long(bytes);
  if (bytes > largest_kept) return allocate(bytes);
  const std::size_t index = size_class(bytes);
  FreeLists& mine = free_lists;
  FreeBlock* block = mine.first[index];
  if (block == nullptr) return allocate(std::size_t{1} << index);
  mine.first[index] = block->next;
  mine.kept_bytes -= weight_of(index);
  return block;
}

void give_back(void* memory, std::size_t bytes) noexcept {
  if (bytes > longest_usual) return free_long(memory);
  FreeLists& mine = free_lists;
  if (bytes > largest_kept || mine.kept_bytes >= most_kept_per_thread || !mine.emptied_at_exit) {
    ::operator delete(memory, alignment);
    return;
  }
  const std::size_t index = size_class(bytes);
  mine.first[index] = new (memory) FreeBlock{mine.first[index]};
  mine.kept_bytes += weight_of(index);
}

}  // namespace openhcoll::pool
