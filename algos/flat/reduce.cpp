#include "algos/flat/catalogue.hpp"
#include "algos/fold.hpp"

namespace openhcoll::flat {
namespace {

/// Everyone sends to the root, which combines the inputs in rank order, a segment at a time.
Task linear(Channel channel, Call call, Parameters parameters) {
  const Segments segments(call.bytes, parameters.segment, call.reduction->element_bytes);
  for (std::size_t i = 0; i < segments.count(); ++i) {
    const ConstBytes input = segments[i].in(call.send);
    if (channel.rank() == call.root) {
      co_await fold_around_own(channel, channel.size(), input.data(), segments[i].in(call.receive),
                               *call.reduction);
    } else {
      co_await channel.send(call.root, input);
    }
  }
}

constexpr std::array algorithms{
    Algorithm{.family = Family::reduce,
              .name = "linear",
              .run = linear,
              .summary = "the root combines everyone's input in rank order",
              .cost = "1 round; the root receives (p-1)m",
              .defaults = {.segment = 32 * kib},
              .has_direct_form = true},
};

}  // namespace

std::span<const Algorithm> reduce_algorithms() { return algorithms; }

}  // namespace openhcoll::flat
