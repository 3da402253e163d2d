#include "algos/fold.hpp"

#include "kernels/copy.hpp"

namespace openhcoll {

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
  const int me = channel.rank();
  if (me < 2 && me < end) {  // the first pair has this rank's input in it either way
    co_await fold_around_own(channel, end, own, out, reduction);
    co_return;
  }
  if (end > 0) co_await channel.receive(0, out);
  for (int peer = 1; peer < end; ++peer) {
    if (peer == me) {
      reduction.apply(out.data(), out.data(), own, out.size());
    } else {
      co_await channel.receive(peer, out, {&reduction, out.data(), Side::right});
    }
  }
}

}  // namespace openhcoll
