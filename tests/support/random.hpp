#pragma once

#include <cstdint>

namespace openhcoll::testing {

/// SplitMix64: cheap to seed, and the same sequence with every compiler and library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t value = state_ += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
  }

  /// `end` is below 2^32.
  template <typename Integer>
  Integer below(Integer end) {
    return static_cast<Integer>((next() >> 32) * static_cast<std::uint64_t>(end) >> 32);
  }

 private:
  std::uint64_t state_;
};

}  // namespace openhcoll::testing
