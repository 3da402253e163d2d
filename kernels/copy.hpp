// Copies of payload. The C library's memcpy uses `rep movsb` for middling sizes, which AMD's
// cores before Zen 5 run many times slower when source and target lie a few bytes apart modulo the
// page size.
#pragma once

#include <cstddef>
#include <cstring>

#include "base/bytes.hpp"
#include "kernels/instruction_set.hpp"

namespace openhcoll {

/// Copies more than a cache line between buffers that do not overlap.
using CopyKernel = void (*)(std::byte* to, const std::byte* from, std::size_t bytes);

CopyKernel copy_kernel(InstructionSet set);

namespace detail {

extern const CopyKernel best_copy_kernel;

/// Copies from `Width` to twice `Width` bytes with two moves that may overlap.
template <std::size_t Width>
[[gnu::always_inline]] inline void copy_ends(std::byte* to, const std::byte* from,
                                             std::size_t bytes) {
  std::memcpy(to, from, Width);
  std::memcpy(to + bytes - Width, from + bytes - Width, Width);
}

}  // namespace detail

/// The buffers do not overlap, unless they are the same one: then nothing is done.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (to == from) return;
  if (bytes <= 16) {
    if (bytes >= 8) {
      detail::copy_ends<8>(to, from, bytes);
    } else if (bytes >= 4) {
      detail::copy_ends<4>(to, from, bytes);
    } else if (bytes >= 2) {
      detail::copy_ends<2>(to, from, bytes);
    } else if (bytes == 1) {
      *to = *from;
    }
  } else if (bytes <= 32) {
    detail::copy_ends<16>(to, from, bytes);
  } else if (bytes <= cache_line) {
    detail::copy_ends<32>(to, from, bytes);
  } else {
    detail::best_copy_kernel(to, from, bytes);
  }
}

inline void copy_bytes(std::byte* to, ConstBytes from) { copy_bytes(to, from.data(), from.size()); }

}  // namespace openhcoll
