#pragma once

#include "algos/schedule.hpp"
#include "runtime/buffers/datatype.hpp"

namespace openhcoll {

/// So little is packed whole, which lets the call take the fast path.
inline constexpr std::size_t most_packed_whole = 32 * kib;

/// What a call does with some of the user's elements.
enum class Use { read, written, both };

/// Packs the short data with gaps of a call on the fast path, into its schedule's scratch.
class ShortPacking {
 public:
  explicit ShortPacking(Schedule& schedule) : schedule_(schedule) {}

  /// Where the call finds the packed bytes. Null if they are too many, or only the host can pack
  /// them.
  std::byte* bytes_for(const Elements& elements, Use use);

  /// After the call's body.
  void unpack_results(auto& port) const {
    if (results_ == nullptr) return;
    port.wait();
    port.compute([first = results_] { unpack_from(first); });
  }

 private:
  struct Result {
    Placement place;
    ConstBytes packed;
    const Result* next;
  };

  static void unpack_from(const Result* first);

  Schedule& schedule_;
  std::size_t packed_bytes_ = 0;
  const Result* results_ = nullptr;
};

}  // namespace openhcoll
