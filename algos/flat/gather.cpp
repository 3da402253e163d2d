#include "algos/flat/catalogue.hpp"
#include "kernels/copy.hpp"

namespace openhcoll::flat {
namespace {

/// Everyone sends its block straight to the root.
Task direct(Channel channel, Call call, Parameters /*unused*/) {
  if (channel.rank() != call.root) {
    if (call.bytes != 0) co_await channel.send(call.root, call.input());
    co_return;
  }
  Pending receives = channel.batch();
  for (int peer = 0; peer < channel.size(); ++peer) {
    const Bytes block = call.block_from(peer);
    if (peer != call.root && !block.empty()) channel.receive(receives, peer, block);
  }
  copy(call.block_from(call.root).data(), call.input());
  co_await receives;
}

constexpr std::array algorithms{
    Algorithm{.family = Family::gather,
              .name = "direct",
              .run = direct,
              .summary = "everyone sends straight to the root",
              .cost = "1 round; the root receives (p-1)b",
              .has_direct_form = true},
};

}  // namespace

std::span<const Algorithm> gather_algorithms() { return algorithms; }

}  // namespace openhcoll::flat
