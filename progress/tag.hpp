#pragma once

#include <cstdint>

namespace openhcoll {

/// Names one stream of messages within one operation of one context. Between two processes,
/// messages with the same tag are received in the order they were sent.
///
/// A context's identity is a random-looking tag. Its operations count up from there in `low`, whose
/// lowest bits number the streams. That leaves 2^56 operations, so numbers are never reused.
struct Tag {
  static constexpr unsigned stream_bits = 8;

  std::uint64_t high = 0;
  std::uint64_t low = 0;

  Tag of_operation(std::uint64_t number) const { return {high, low + (number << stream_bits)}; }
  Tag of_stream(unsigned stream) const { return {high, low + stream}; }

  bool operator==(const Tag&) const = default;
};

}  // namespace openhcoll
