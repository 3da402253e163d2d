#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace openhcoll {

using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;
inline constexpr std::size_t huge_page = 2 * mib;
inline constexpr std::size_t cache_line = 64;

/// Integer arithmetic, because the address may be null with an absolute offset, as for MPI_BOTTOM.
inline std::byte* displaced(const void* address, std::int64_t offset) {
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(address) + offset);
}

template <typename T>
constexpr T divide_up(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::size_t round_up(std::size_t value, std::size_t unit) {
  return divide_up(value, unit) * unit;
}

}  // namespace openhcoll
