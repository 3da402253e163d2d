#include "algos/flat/catalogue.hpp"
#include "kernels/copy.hpp"

namespace openhcoll::flat {
namespace {

/// The root posts a send to everyone at once.
Task direct(Channel channel, Call call, Parameters /*unused*/) {
  if (channel.rank() != call.root) {
    if (call.bytes != 0) co_await channel.receive(call.root, call.output());
    co_return;
  }
  Pending sends = channel.batch();
  for (int peer = 0; peer < channel.size(); ++peer) {
    const ConstBytes block = call.block_for(peer);
    if (peer != call.root && !block.empty()) channel.send(sends, peer, block);
  }
  copy(call.receive, call.block_for(call.root));
  co_await sends;
}

constexpr std::array algorithms{
    Algorithm{.family = Family::scatter,
              .name = "direct",
              .run = direct,
              .summary = "the root sends to everyone at once",
              .cost = "1 round; the root sends (p-1)b",
              .has_direct_form = true},
};

}  // namespace

std::span<const Algorithm> scatter_algorithms() { return algorithms; }

}  // namespace openhcoll::flat
