#pragma once

#include <cstdint>
#include <string_view>

namespace openhcoll {

/// A one-to-one scramble in which every bit of the input reaches every bit of the output
/// (the finaliser of SplitMix64).
constexpr std::uint64_t scrambled(std::uint64_t value) {
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
  value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
  return value ^ (value >> 31);
}

/// The same in every process, which std::hash does not promise.
constexpr std::uint64_t hash_of(std::string_view text) {
  std::uint64_t hash = text.size();
  for (const char letter : text) hash = scrambled(hash + static_cast<unsigned char>(letter));
  return hash;
}

}  // namespace openhcoll
