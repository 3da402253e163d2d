// Long reductions: the vector is cut into one slice per rank, and each rank combines its slice from
// all inputs. The arithmetic is shared evenly and each result is computed once, in rank order.
// `segment` is the most that one rank combines per round.
#include "algos/fold.hpp"
#include "algos/node/catalogue.hpp"

namespace openhcoll::node {
namespace {

/// Sends `slice_of(peer)` of `input` to each peer, and combines this rank's slice into `out`.
template <typename SliceOf>
Task combine_own_slice(Channel channel, const std::byte* input, SliceOf slice_of, std::byte* out,
                       const Reduction& reduction) {
  Pending sends = channel.batch();
  for (int distance = 1; distance < channel.size(); ++distance) {
    const int peer = (channel.rank() + distance) % channel.size();
    if (slice_of(peer).bytes != 0) channel.push(sends, peer, slice_of(peer).in(input));
  }
  const ConstBytes own = slice_of(channel.rank()).in(input);
  if (!own.empty()) {
    co_await fold_around_own(channel, channel.size(), own.data(), {out, own.size()}, reduction);
  }
  co_await sends;
}

Task combine_own_slice(const Channel& channel, const Call& call, Slices slices, std::byte* out) {
  return combine_own_slice(
      channel, call.send, [slices](int rank) { return slices[rank]; }, out, *call.reduction);
}

void receive_other_slices(const Channel& channel, Pending& batch, Slices slices, std::byte* into) {
  for (int peer = 0; peer < channel.size(); ++peer) {
    if (peer != channel.rank() && slices[peer].bytes != 0) {
      channel.receive(batch, peer, slices[peer].in(into));
    }
  }
}

Segments rounds_of(const Channel& channel, const Call& call, Parameters parameters) {
  const std::size_t element = call.reduction->element_bytes;
  const std::size_t slice = std::max(std::min(parameters.segment, call.bytes), element);
  return {call.bytes, slice * channel.size(), element};
}

}  // namespace

Task sliced_reduce_scatter(Channel channel, Call call, Parameters parameters) {
  const Segments rounds(call.send_blocks.largest(channel.size()), parameters.segment,
                        call.reduction->element_bytes);
  for (std::size_t i = 0; i < rounds.count(); ++i) {
    const std::size_t start = i * rounds.length();
    const auto slice_of = [&](int rank) {
      return call.send_blocks[rank].part(start, rounds.length());
    };
    co_await combine_own_slice(channel, call.send, slice_of, rounds[i].in(call.receive).data(),
                               *call.reduction);
  }
}

Task sliced_reduce(Channel channel, Call call, Parameters parameters) {
  const int me = channel.rank();
  const std::size_t element = call.reduction->element_bytes;
  const Segments rounds = rounds_of(channel, call, parameters);
  const Scratch result(me == call.root ? 0 : Slices(rounds[0], channel.size(), element)[me].bytes);
  for (std::size_t i = 0; i < rounds.count(); ++i) {
    const Slices slices(rounds[i], channel.size(), element);
    Pending gathering = channel.batch();
    if (me == call.root) {
      co_await combine_own_slice(channel, call, slices, slices[me].in(call.receive).data());
      receive_other_slices(channel, gathering, slices, call.receive);
    } else {
      co_await combine_own_slice(channel, call, slices, result.data());
      const ConstBytes own = result.bytes().first(slices[me].bytes);
      if (!own.empty()) channel.push(gathering, call.root, own);
    }
    co_await gathering;
  }
}

Task sliced_allreduce(Channel channel, Call call, Parameters parameters) {
  const Segments rounds = rounds_of(channel, call, parameters);
  for (std::size_t i = 0; i < rounds.count(); ++i) {
    const Slices slices(rounds[i], channel.size(), call.reduction->element_bytes);
    const Bytes own = slices[channel.rank()].in(call.receive);
    co_await combine_own_slice(channel, call, slices, own.data());

    Pending sharing = channel.batch();
    if (!own.empty()) channel.send_to_all_others(sharing, own);
    receive_other_slices(channel, sharing, slices, call.receive);
    co_await sharing;
  }
}

}  // namespace openhcoll::node
