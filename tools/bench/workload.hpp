// One rank's buffers for a batch of calls: fresh input for each, and the check of each result.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "tools/bench/job.hpp"

namespace openhcoll::bench {

struct DataPattern {
  /// A long block repeats its first elements, so that filling and checking run at the speed of
  /// memory. The period is prime, so a segment that lands in the wrong place still shows.
  std::size_t period_elements = 1021;
  std::uint64_t seed = 0;
};

/// Every value is a function of the call, its sender and its position, so a rank computes the
/// expected result without communication. Sums and products are exact in any order.
class Workload {
 public:
  /// The memory that one call's buffers take.
  static std::size_t bytes_per_call(const Cell& cell, int ranks);

  /// `memory` is aligned to a cache line, and holds at least one call's buffers.
  Workload(const Cell& cell, int rank, int ranks, Bytes memory, DataPattern pattern = {});

  /// Gives each of `count` calls its own buffers. Roots go round the ranks from `first_root`.
  std::span<const CallArguments> arrange(int count, int first_root);
  /// Writes input that no earlier call had, and poisons the receive buffers.
  void refill();
  /// Brings what one call has left on this rank into this core's cache.
  void read_result(const CallArguments& call) const;
  /// Describes the first wrong element that the calls have left on this rank.
  std::optional<std::string> find_wrong_element();

 private:
  /// A block's content: the op over block `block` of the ranks from `first` to before `end`.
  struct Origin {
    int first;
    int end;
    int block;
  };

  std::optional<Origin> origin_of_received(int block, int root) const;
  std::int64_t input(std::uint64_t element_key, int rank) const;
  ConstBytes period_of(std::size_t call, const Origin& origin);
  void write_block(std::byte* target, std::size_t call, int block);
  std::optional<std::string> check_block(std::size_t call, int block, const Origin& origin);

  Cell cell_;
  int rank_;
  int ranks_;
  Bytes memory_;
  std::vector<CallArguments> calls_;
  std::uint64_t fills_;
  std::size_t period_bytes_;
  std::vector<std::byte> period_;  // repeated, if it is too short to be copied quickly
};

}  // namespace openhcoll::bench
