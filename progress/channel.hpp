#pragma once

#include <span>

#include "base/bytes.hpp"
#include "kernels/copy.hpp"
#include "progress/operation.hpp"
#include "progress/rank_group.hpp"

namespace openhcoll {

/// All that an algorithm knows about moving bytes: a group of ranks, numbered from 0, and messages
/// between them. Shared memory, UCX and the simulation lie behind the same calls.
///
///     Pending sending = channel.send(right, outgoing);   // posted at once
///     co_await channel.receive(left, incoming);
///     co_await sending;
///
/// What an algorithm may assume:
///  - Messages from one rank to another meet the receives in the order both were posted. A message
///    may be empty, or shorter than its receive. No rank sends to itself.
///  - A send may not complete until its receive is posted. A multicast may reach nobody, and hold
///    up the channel's later sends, until all of its receives are posted.
///  - A buffer belongs to its transfer until that completes. So two receives that combine into the
///    same bytes are never in flight together, and arrival order cannot change a result.
///  - Unless the call reduces, its buffers may be views (kernels/packed_view.hpp). So their bytes
///    are touched only by transfers and by `copy_bytes`.
class Channel {
 public:
  Channel(Operation& operation, const RankGroup& group) : operation_(&operation), group_(group) {}
  Channel(Operation& operation, std::span<const int> processes, int rank, unsigned stream = 0)
      : Channel(operation, {processes, rank, stream}) {}

  Operation& operation() const { return *operation_; }
  const RankGroup& group() const { return group_; }
  int size() const { return group_.size(); }
  int rank() const { return group_.rank; }

  /// An empty set of transfers, for the forms that add to one.
  Pending batch() const { return Pending(*operation_); }

  void send(Pending& batch, int to, ConstBytes message) const;

  /// A send whose sender does a share of the copying: for a sender with nothing else to do, and for
  /// a message that is combined as it arrives.
  void push(Pending& batch, int to, ConstBytes message) const;

  /// Inside a node the message is written once and read by all.
  void multicast(Pending& batch, std::span<const int> to, ConstBytes message) const;
  void send_to_all_others(Pending& batch, ConstBytes message) const;
  /// For a group that this process is not in.
  void send_to_all(Pending& batch, ConstBytes message) const;

  /// With `combine`, the message is reduced with an operand as it arrives and `into` gets the
  /// result. The operand may be `into` itself. Keep such messages to a segment: they may need
  /// scratch of their own length.
  void receive(Pending& batch, int from, Bytes into, Combine combine = {}) const;

  /// A copy within this rank, as `copy_bytes`. A long one does not hold up the rank's transfers.
  void copy(Pending& batch, std::byte* to, ConstBytes from) const {
    if (from.size() <= longest_copy_at_once || to == from.data()) return copy_bytes(to, from);
    operation_->point_to_point().copy(batch, to, from);
  }

  Pending push(int to, ConstBytes message) const {
    return {*operation_, [&](Pending& only) { push(only, to, message); }};
  }
  Pending send(int to, ConstBytes message) const {
    return {*operation_, [&](Pending& only) { send(only, to, message); }};
  }
  Pending multicast(std::span<const int> to, ConstBytes message) const {
    return {*operation_, [&](Pending& all) { multicast(all, to, message); }};
  }
  Pending send_to_all_others(ConstBytes message) const {
    return {*operation_, [&](Pending& all) { send_to_all_others(all, message); }};
  }
  Pending receive(int from, Bytes into, Combine combine = {}) const {
    return {*operation_, [&](Pending& only) { receive(only, from, into, combine); }};
  }

  /// For work that another library does: every poll asks `is_done()`, under the engine's lock.
  Pending poll_until(std::function<bool()> is_done) const {
    return {*operation_, [&](Pending& only) {
              operation_->point_to_point().poll_until(only, std::move(is_done));
            }};
  }

  /// A send and a receive at once. `into` does not overlap `message`.
  Pending exchange(int to, ConstBytes message, int from, Bytes into, Combine combine = {}) const {
    return {*operation_, [&](Pending& both) {
              send(both, to, message);
              receive(both, from, into, combine);
            }};
  }

 private:
  Transfer& new_send(Pending& batch, int process, ConstBytes message) const;

  template <typename RankAt>
  void send_to_each(Pending& batch, int count, RankAt rank_at, ConstBytes message) const;

  Operation* operation_;
  RankGroup group_;
};

}  // namespace openhcoll
