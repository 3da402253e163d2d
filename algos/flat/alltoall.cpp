#include "algos/flat/catalogue.hpp"
#include "kernels/copy.hpp"

namespace openhcoll::flat {
namespace {

/// All transfers are posted at once. Each rank begins with its neighbours, so no rank is everyone's
/// first peer.
Task linear(Channel channel, Call call, Parameters /*unused*/) {
  const int size = channel.size();
  const int me = channel.rank();
  Pending transfers = channel.batch();
  for (int distance = 1; distance < size; ++distance) {
    const int to = (me + distance) % size;
    if (!call.block_for(to).empty()) channel.send(transfers, to, call.block_for(to));
  }
  copy(call.block_from(me).data(), call.block_for(me));
  for (int distance = 1; distance < size; ++distance) {
    const int from = (me + size - distance) % size;
    if (!call.block_from(from).empty()) channel.receive(transfers, from, call.block_from(from));
  }
  co_await transfers;
}

constexpr std::array algorithms{
    Algorithm{.family = Family::alltoall,
              .name = "linear",
              .run = linear,
              .summary = "all sends and receives are posted at once",
              .cost = "p-1 messages; (p-1)b sent",
              .needs = {.separate_buffers = true},
              .has_direct_form = true},
};

}  // namespace

std::span<const Algorithm> alltoall_algorithms() { return algorithms; }

}  // namespace openhcoll::flat
