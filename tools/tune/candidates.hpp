// Generates the plans to try. Some may be impossible to express as a rule, or to run on the target.
#pragma once

#include <vector>

#include "tools/tune/target.hpp"

namespace openhcoll::tune {

/// The built-in plan first, then every algorithm with its default parameters: flat, and in each
/// step of the two-level form. The host's own collective is among them.
std::vector<Plan> first_candidates(Kind kind, std::size_t bytes, const Target& target);

/// Those that differ from `plan` in one step's algorithm, or in a parameter that matters for calls
/// of up to `bytes`.
std::vector<Plan> variations_of(const Plan& plan, Kind kind, std::size_t bytes,
                                const Target& target);

/// Clamps each parameter to what calls of up to `bytes` can use, so that equivalent plans compare
/// equal.
Plan in_effect(Plan plan, Kind kind, std::size_t bytes, const Target& target);

/// The same algorithms, with their default parameters.
Plan with_defaults(Plan plan);

}  // namespace openhcoll::tune
