#include "tools/tune/candidates.hpp"

#include <bit>

#include "algos/registry/registry.hpp"
#include "runtime/config/rules/parameters.hpp"
#include "tools/common/block_counts.hpp"

namespace openhcoll::tune {
namespace {

using Plans = std::vector<Plan>;

/// Shorter segments are all overhead, and longer ones would cost too much scratch memory.
constexpr Range sensible_segments{kib, 16 * mib};
constexpr std::size_t most_leaders = 16;

/// A few values around `now`. All values from `enough` up are equivalent.
std::vector<std::size_t> values_near(std::size_t now, Range allowed, std::size_t enough) {
  const std::size_t acting = std::min(now, enough);
  std::vector<std::size_t> values;
  for (const std::size_t factor : {2, 4}) {
    const std::size_t lower = std::bit_ceil(acting) / factor;
    if (allowed.contains(lower)) values.push_back(lower);
    if (now * factor / 2 < enough && allowed.contains(now * factor)) values.push_back(now * factor);
  }
  return values;
}

/// For an algorithm that moves `bytes` among `ranks`.
std::vector<Choice> with_other_parameters(const Choice& choice, std::size_t bytes, int ranks) {
  std::vector<Choice> choices;
  for (const Parameter& parameter : all_parameters) {
    const std::size_t now = parameter.get(choice.parameters);
    if (now == 0) continue;
    for (const std::size_t value : parameter.name == "segment"
                                       ? values_near(now, sensible_segments, bytes)
                                       : values_near(now, parameter.allowed, ranks)) {
      parameter.set(choices.emplace_back(choice).parameters, value);
    }
  }
  return choices;
}

void add_other_steps(Plans& plans, const Plan& plan, Kind kind, const Target& target) {
  for (std::size_t i = 0; i < plan.composition->steps.size(); ++i) {
    const Step& step = plan.composition->steps[i];
    std::vector families{family_of(step.kind)};
    if (step.or_own_family) families.push_back(family_of(kind));
    for (const Family family : families) {
      for (const Algorithm& other : algorithms_of(family)) {
        if (&other == plan.steps[i].algorithm || !target.can_run(other)) continue;
        if (other.service != nullptr && step.level == Level::intra) continue;
        plans.emplace_back(plan).steps[i] = {&other, other.defaults};
      }
    }
  }
}

/// The most that one rank sends or receives.
std::size_t bytes_moved(Kind kind, std::size_t bytes, int ranks) {
  return bytes * block_counts(family_of(kind), ranks).larger();
}

}  // namespace

Plans first_candidates(Kind kind, std::size_t bytes, const Target& target) {
  Plans plans{target.plan({}, kind, bytes)};
  for (const Algorithm& algorithm : algorithms_of(family_of(kind))) {
    if (target.can_run(algorithm)) plans.push_back({.flat = {&algorithm, algorithm.defaults}});
  }
  plans.push_back({.flat = {&host_algorithm}});
  const Plan in_two_levels =
      target.plan({{.kind = kind, .pick = {.two_level = true}}}, kind, bytes);
  if (in_two_levels.composition != nullptr) {
    plans.push_back(in_two_levels);
    add_other_steps(plans, in_two_levels, kind, target);
  }
  return plans;
}

Plans variations_of(const Plan& plan, Kind kind, std::size_t bytes, const Target& target) {
  const Shape& shape = target.shape;
  const std::size_t moved = bytes_moved(kind, bytes, shape.ranks);
  Plans plans;
  if (plan.composition == nullptr) {
    for (const Choice& choice : with_other_parameters(plan.flat, moved, shape.ranks)) {
      plans.push_back({.flat = choice});
    }
    return plans;
  }

  for (const std::size_t segment : values_near(plan.segment, sensible_segments, moved)) {
    plans.emplace_back(plan).segment = segment;
  }
  if (plan.composition->takes_leaders) {
    const std::size_t on_a_node = shape.most_per_node;
    for (const std::size_t leaders :
         values_near(plan.leaders, {1, std::min(on_a_node, most_leaders)}, on_a_node)) {
      plans.emplace_back(plan).leaders = static_cast<int>(leaders);
    }
  }
  for (std::size_t i = 0; i < plan.composition->steps.size(); ++i) {
    const bool is_inside = plan.composition->steps[i].level == Level::intra;
    for (const Choice& choice :
         with_other_parameters(plan.steps[i], std::min(moved, plan.segment),
                               is_inside ? shape.most_per_node : shape.nodes)) {
      plans.emplace_back(plan).steps[i] = choice;
    }
  }
  add_other_steps(plans, plan, kind, target);
  return plans;
}

Plan in_effect(Plan plan, Kind kind, std::size_t bytes, const Target& target) {
  const std::size_t moved = bytes_moved(kind, bytes, target.shape.ranks);
  const auto cut_down = [&](Choice& choice) {
    for (const Parameter& parameter : all_parameters) {
      const std::size_t enough = parameter.name == "segment" ? moved : target.shape.ranks;
      parameter.set(choice.parameters, std::min(parameter.get(choice.parameters), enough));
    }
  };
  cut_down(plan.flat);
  std::ranges::for_each(plan.steps, cut_down);
  plan.segment = std::min(plan.segment, moved);
  plan.leaders = std::min(plan.leaders, target.shape.most_per_node);
  return plan;
}

Plan with_defaults(Plan plan) {
  const auto reset = [](Choice& choice) {
    if (choice.algorithm != nullptr) choice.parameters = choice.algorithm->defaults;
  };
  reset(plan.flat);
  std::ranges::for_each(plan.steps, reset);
  if (plan.composition != nullptr) plan.segment = plan.composition->default_segment;
  plan.leaders = 1;
  return plan;
}

}  // namespace openhcoll::tune
