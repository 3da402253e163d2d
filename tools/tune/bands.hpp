// A band is a run of sizes that gets one plan. It is measured at both ends and in the middle, and
// the sizes outside all bands keep the plans that they have.
#pragma once

#include <vector>

#include "tools/bench/cell.hpp"
#include "tools/tune/target.hpp"

namespace openhcoll::tune {

struct Band {
  Range bytes;
  std::vector<bench::Cell> for_search;  // measured in the screening
  std::vector<bench::Cell> for_proof;   // measured in the confirmation; ascending
};

/// Ascending, and none spans two of the plans that `rules` give. If `sizes` has no limit, they end
/// where the calls would take too long. Where rules see no size there is one band for all.
/// Unless `called` is empty, only the bands that hold one of those sizes are kept.
std::vector<Band> bands_of(Kind kind, Range sizes, const Rules& rules, const Target& target,
                           std::span<const std::size_t> called = {});

}  // namespace openhcoll::tune
