#include "kernels/copy.hpp"

#include <cstdint>

#include "kernels/sweep.hpp"

namespace openhcoll {
namespace {

/// Moves one cache line in vectors of `Width` bytes.
template <std::size_t Width>
[[gnu::always_inline]] inline void copy_line(std::byte* to, const std::byte* from) {
  using Vector [[gnu::vector_size(Width), gnu::aligned(1), gnu::may_alias]] = char;
  for (std::size_t at = 0; at < cache_line; at += Width) {
    Vector vector = *reinterpret_cast<const Vector*>(from + at);
    *reinterpret_cast<Vector*>(to + at) = vector;
  }
}

/// A string move writes whole lines without fetching them first, which for a slot would be from the
/// cache of its last reader. Below this length its start takes longer than that saves.
constexpr std::size_t shortest_string_move = 2 * kib;

[[gnu::always_inline]] inline void move_string(std::byte* to, const std::byte* from,
                                               std::size_t bytes) {
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
#else
  std::memcpy(to, from, bytes);
#endif
}

template <std::size_t Width>
[[gnu::always_inline]] inline void copy_lines(std::byte* to, const std::byte* from,
                                              std::size_t bytes) {
  if (bytes >= shortest_string_move && copy_loops.has_string_moves()) {
    return move_string(to, from, bytes);
  }
  // The first and last lines may overlap their neighbours, so that the rest are stored aligned.
  copy_line<Width>(to, from);
  const std::size_t last = bytes - cache_line;
  std::size_t at = cache_line - reinterpret_cast<std::uintptr_t>(to) % cache_line;
  const auto prefetch = [=](std::size_t line) __attribute__((always_inline)) {
    prefetch_to_read(from + at + line);
    prefetch_to_write(to + at + line);
  };
  at += sweep(bytes - at, prefetch, [=](std::size_t step) __attribute__((always_inline)) {
    for (std::size_t line = at + step; line != at + step + sweep_step; line += cache_line) {
      copy_line<Width>(to + line, from + line);
    }
  });
  for (; at < last; at += cache_line) {
    copy_line<Width>(to + at, from + at);
    asm("" : "+r"(at));  // keeps the compiler from turning the loop back into memcpy
  }
  copy_line<Width>(to + last, from + last);
}

void copy_portable(std::byte* to, const std::byte* from, std::size_t bytes) {
  copy_lines<16>(to, from, bytes);
}

#ifdef __x86_64__
[[gnu::target("avx2")]] void copy_avx2(std::byte* to, const std::byte* from, std::size_t bytes) {
  copy_lines<32>(to, from, bytes);
}

[[gnu::target("avx512f,avx512bw")]] void copy_avx512(std::byte* to, const std::byte* from,
                                                     std::size_t bytes) {
  copy_lines<64>(to, from, bytes);
}
#endif

}  // namespace

CopyKernel copy_kernel([[maybe_unused]] InstructionSet set) {
#ifdef __x86_64__
  if (set == InstructionSet::avx512) return copy_avx512;
  if (set == InstructionSet::avx2) return copy_avx2;
#endif
  return copy_portable;
}

const CopyKernel detail::best_copy_kernel = copy_kernel(best_instruction_set());

}  // namespace openhcoll
