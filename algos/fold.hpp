// The order in which one rank reduces the messages of several, as they arrive.
#pragma once

#include <functional>
#include <utility>

#include "algos/port.hpp"

namespace openhcoll {

/// out = the reduction, in list order, of a message from each of the ranks `rank_at(0)` to
/// `rank_at(count - 1)`, with `own` in this rank's place. It grows outwards from position `first`,
/// downwards and then upwards, so ranks that start from the same position get the same bits.
/// `out` may be `own` only if this rank is at `first`.
void fold(auto& port, int count, int first, const std::byte* own, Bytes out,
          const Reduction& reduction, auto rank_at) {
  const std::byte* so_far = own;
  if (rank_at(first) != port.rank()) {
    port.receive(rank_at(first), out);
    so_far = out.data();
  } else if (count == 1) {
    port.copy(out.data(), {own, out.size()});
  }
  for (int step = 1; step < count; ++step, so_far = out.data()) {
    const bool below = step <= first;
    const int peer = rank_at(below ? first - step : step);
    const Combine combine{&reduction, so_far, below ? Side::left : Side::right};
    if (peer != port.rank()) {
      port.receive(peer, out, combine);
    } else {
      port.compute([=] { combine.store(out, own); });
    }
  }
}

/// For a user's commutative op, which overwrites its right operand. That is always `out` here, so
/// no operand has to be copied there first.
void fold_for_host_op(auto& port, const std::byte* own, Bytes out, const Reduction& reduction) {
  bool has_own = own == out.data();
  for (int distance = 1; distance < port.size(); ++distance) {
    const int peer = (port.rank() + port.size() - distance) % port.size();
    if (std::exchange(has_own, true)) {
      port.receive(peer, out, {&reduction, out.data(), Side::left});
    } else {
      port.receive(peer, out);
      port.reduce(reduction, out, own, out.data());
    }
  }
}

/// Over all ranks, starting from this rank's own input. Nothing is copied, and `out` may be `own`.
void fold_around_own(auto& port, const std::byte* own, Bytes out, const Reduction& reduction) {
  if (reduction.kernel == nullptr && reduction.commutative && port.size() > 1) [[unlikely]]
    return fold_for_host_op(port, own, out, reduction);
  fold(port, port.size(), port.rank(), own, out, reduction, std::identity());
}

/// Sends `own` to the next `receivers` ranks, and folds over the ranks below `end` from rank 0
/// upwards, so that all ranks get the same bits. `out` may be `own`.
void send_and_fold_from_first(auto& port, int receivers, int end, const std::byte* own, Bytes out,
                              const Reduction& reduction) {
  const bool has_own = port.rank() < end;
  // Starting from rank 1 makes the same first pair, and saves that rank a copy.
  const int first = has_own && port.rank() == 1 ? 1 : 0;
  if (has_own && port.rank() != first && own == out.data()) {
    std::byte* const kept = port.scratch(out.size()).data();
    port.copy(kept, out);
    own = kept;
  }
  port.send_to_next(receivers, {own, out.size()}, Reuse{own == out.data()});
  if (end > 0) fold(port, end, first, own, out, reduction, std::identity());
}

}  // namespace openhcoll
