// One round: each rank multicasts what the others need and reads what it needs. Nothing is
// forwarded, so the latency is that of one cache line, and a rank that shares its core with others
// has to be scheduled only once or twice.
#include <cstddef>
#include <numeric>

#include "algos/fold.hpp"
#include "algos/node/catalogue.hpp"
#include "kernels/caches.hpp"
#include "kernels/copy.hpp"

namespace openhcoll::node {
namespace {

/// Segment `part` of the input, moved to `spare` if the result is going to overwrite it.
ConstBytes input_kept_apart(const Call& call, Block part, const Scratch& spare) {
  if (call.send != call.receive) return part.in(call.send);
  copy_bytes(spare.data(), part.in(call.send));
  return spare.bytes().first(part.bytes);
}

}  // namespace

Task exchange_barrier(Channel channel, Call /*unused*/, Parameters /*unused*/) {
  Pending signals = channel.send_to_all_others({});
  for (int peer = 0; peer < channel.size(); ++peer) {
    if (peer != channel.rank()) channel.receive(signals, peer, {});
  }
  co_await signals;
}

Task multicast_bcast(Channel channel, Call call, Parameters /*unused*/) {
  if (channel.rank() != call.root) {
    co_await channel.receive(call.root, call.output());
  } else if (channel.size() == 2) {
    co_await channel.push(1 - call.root, call.output());
  } else {
    co_await channel.send_to_all_others(call.output());
  }
}

Task multicast_allgather(Channel channel, Call call, Parameters /*unused*/) {
  Pending transfers = channel.batch();
  if (call.bytes != 0) channel.send_to_all_others(transfers, call.input());
  std::byte* const own_block = call.block_from(channel.rank()).data();
  if (call.bytes < shortest_streamed_result()) {
    // Peers are busy with their own blocks meanwhile, and then find this one in the cache.
    copy_bytes(own_block, call.input());
  } else {
    channel.copy(transfers, own_block, call.input());
  }
  for (int peer = 0; peer < channel.size(); ++peer) {
    const Bytes block = call.block_from(peer);
    if (peer != channel.rank() && !block.empty()) channel.receive(transfers, peer, block);
  }
  co_await transfers;
}

Task exchange_allreduce(Channel channel, Call call, Parameters parameters) {
  const Segments segments(call.bytes, parameters.segment, call.reduction->element_bytes);
  const Scratch spare(call.send == call.receive ? segments[0].bytes : 0);
  for (std::size_t i = 0; i < segments.count(); ++i) {
    const ConstBytes input = input_kept_apart(call, segments[i], spare);
    Pending sending = channel.send_to_all_others(input);
    co_await fold_from_first(channel, channel.size(), input.data(), segments[i].in(call.receive),
                             *call.reduction);
    co_await sending;
  }
}

Task exchange_scan(Channel channel, Call call, Parameters parameters) {
  const int me = channel.rank();
  const ScratchArray<int> above(channel.size() - me - 1);
  std::iota(above.data(), above.data() + above.size(), me + 1);

  const Segments segments(call.bytes, parameters.segment, call.reduction->element_bytes);
  const Scratch spare(call.send == call.receive ? segments[0].bytes : 0);
  for (std::size_t i = 0; i < segments.count(); ++i) {
    const ConstBytes input = input_kept_apart(call, segments[i], spare);
    Pending sending = channel.multicast(above.items(), input);
    co_await fold_from_first(channel, call.exclusive ? me : me + 1, input.data(),
                             segments[i].in(call.receive), *call.reduction);
    co_await sending;
  }
}

}  // namespace openhcoll::node
