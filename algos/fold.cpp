#include "algos/fold.hpp"

#include "kernels/copy.hpp"

namespace openhcoll {
namespace {

Task fold_in_rank_order(Channel channel, int end, const std::byte* own, Bytes out,
                        const Reduction& reduction) {
  const int me = channel.rank();
  if (end > 0) co_await channel.receive(0, out);
  for (int peer = 1; peer < end; ++peer) {
    if (peer == me) {
      reduction.apply(out.data(), out.data(), own, out.size());
    } else {
      co_await channel.receive(peer, out, {&reduction, out.data(), Side::right});
    }
  }
}

}  // namespace

Task fold_around_own(Channel channel, int end, const std::byte* own, Bytes out,
                     const Reduction& reduction) {
  const std::byte* so_far = own;
  for (int peer = channel.rank() - 1; peer >= 0; --peer) {
    co_await channel.receive(peer, out, {&reduction, so_far, Side::left});
    so_far = out.data();
  }
  for (int peer = channel.rank() + 1; peer < end; ++peer) {
    co_await channel.receive(peer, out, {&reduction, so_far, Side::right});
    so_far = out.data();
  }
  copy_bytes(out.data(), so_far, out.size());
}

Task fold_from_first(Channel channel, int end, const std::byte* own, Bytes out,
                     const Reduction& reduction) {
  // The first pair has this rank's input in it either way.
  const bool is_in_first_pair = channel.rank() < 2 && channel.rank() < end;
  return (is_in_first_pair ? fold_around_own : fold_in_rank_order)(channel, end, own, out,
                                                                   reduction);
}

}  // namespace openhcoll
