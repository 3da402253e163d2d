#include "algos/registry/fast_path_limit.hpp"

#include <algorithm>
#include <limits>

namespace openhcoll {

std::optional<std::size_t> longest_fast_call(Kind kind, const Plan& plan, std::size_t most_bytes,
                                             const Shape& shape, std::size_t slot_bytes) {
  // The plan of a call with pairwise sizes is chosen as if it had no bytes.
  const bool is_chosen_by_size = block_sizes_of(kind) != BlockSizes::pairwise;
  std::size_t longest = is_chosen_by_size ? most_bytes : std::numeric_limits<std::size_t>::max();
  if (plan.is_for_host()) return std::nullopt;
  if (shape.ranks == 1) return std::min(longest, slot_bytes);
  const auto allows = [&](const Choice& choice, Level level, std::size_t multiple) {
    std::size_t message = level == Level::intra ? slot_bytes : longest_fast_message_over_network;
    if (choice.parameters.segment != 0) message = std::min(message, choice.parameters.segment);
    longest = std::min(longest, message / multiple);
    return choice.algorithm->body != nullptr;
  };

  if (plan.composition == nullptr) {
    if (!allows(plan.flat, shape.nodes == 1 ? Level::intra : Level::inter, 1)) return std::nullopt;
    return longest;
  }
  if (plan.composition->body == nullptr) return std::nullopt;
  longest = std::min(longest, plan.segment);
  for (std::size_t i = 0; const Step& step : plan.composition->steps) {
    if (!allows(plan.steps[i++], step.level, step.multiple(shape))) return std::nullopt;
  }
  return longest;
}

}  // namespace openhcoll
