// Each question (which composition? which algorithm for this step?) gets a list of candidates: the
// rules that fit the group, strongest first. At a given size, the first that can serve wins.
#include "runtime/config/rules/selector.hpp"

#include <algorithm>
#include <cassert>

#include "algos/registry/registry.hpp"
#include "runtime/config/rules/parameters.hpp"

namespace openhcoll {
namespace {

struct Candidate {
  const Rule* rule;
  Range bytes;  // of the call
  Choice choice;
  std::string_view obstacle;  // empty if it can serve
};
using Candidates = std::vector<Candidate>;

constexpr Topic topic_of(Level level) {
  return level == Level::intra ? Topic::intra : Topic::inter;
}

std::string_view obstacle_to(const Needs& needs, const Situation& situation) {
  if (needs.met_by(situation)) return {};
  if (situation.sizes > needs.sizes) {
    return needs.sizes == BlockSizes::equal ? "needs blocks of one size"
                                            : "needs every rank to know all block sizes";
  }
  if (needs.commutative && !situation.commutative) return "needs a commutative op";
  if (needs.separate_buffers && situation.in_place) return "cannot work in place";
  return "needs an even number of ranks";
}

std::string_view obstacle_to_two_levels(Kind kind, Traits traits) {
  if (family_of(kind) == Family::neighbor) return "needs a persistent call";
  return traits.in_place ? "cannot work in place" : "needs consecutive ranks on each node";
}

/// The calls whose size, times `multiple`, is in the range.
Range divided(Range range, std::size_t multiple) {
  return {range.least / multiple + (range.least % multiple != 0 ? 1 : 0),
          range.most == Range::no_limit ? range.most : range.most / multiple};
}

Choice choice_of(const Algorithm& algorithm, const Parameters& wanted) {
  Choice choice{&algorithm, algorithm.defaults};
  for (const Parameter& parameter : all_parameters) {
    const bool is_used = parameter.get(algorithm.defaults) != 0;
    const std::size_t value = parameter.get(wanted);
    if (is_used && value != 0) parameter.set(choice.parameters, value);
  }
  return choice;
}

Candidate candidate_of(const Rule& rule, Range bytes, const Algorithm* algorithm,
                       const Situation& situation) {
  if (algorithm == nullptr) return {&rule, bytes, {}, "is an algorithm of another collective"};
  return {&rule, bytes, choice_of(*algorithm, rule.pick.parameters),
          obstacle_to(algorithm->needs, situation)};
}

const Candidate& winner(const Candidates& candidates, std::size_t bytes) {
  const auto found = std::ranges::find_if(candidates, [&](const Candidate& candidate) {
    return candidate.bytes.contains(bytes) && candidate.obstacle.empty();
  });
  assert(found != candidates.end() && "the built-in rules end in catch-alls");
  return *found;
}

Decision decision_at(const Candidates& candidates, std::size_t bytes) {
  const Candidate& chosen = winner(candidates, bytes);
  Decision decision{chosen.rule};
  for (const Candidate& earlier : std::span(candidates.data(), &chosen)) {
    if (!earlier.bytes.contains(bytes)) continue;
    decision.passed_over.push_back({earlier.rule, earlier.obstacle});
  }
  return decision;
}

/// The candidates for one collective in one group.
class Selector {
 public:
  Selector(const Rules& rules, Kind kind, const Shape& shape, Traits traits, Conditions conditions)
      : rules_(rules), kind_(kind), shape_(shape), traits_(traits), conditions_(conditions) {
    flat_ = flat_candidates(shape.nodes == 1 ? Level::intra : Level::inter);
    if (shape.nodes == 1 || shape.nodes == shape.ranks) return;
    compositions_ = composition_candidates();
    for (const Step& step : two_level_form_of(kind).steps) steps_.push_back(step_candidates(step));
  }

  /// The sizes after which the plan may change, ascending. They are the same on every node.
  std::vector<std::size_t> borders() const {
    std::vector borders{Range::no_limit};
    const auto add = [&](const Candidates& candidates) {
      for (const Candidate& candidate : candidates) {
        if (candidate.bytes.least > 0) borders.push_back(candidate.bytes.least - 1);
        borders.push_back(candidate.bytes.most);
      }
    };
    add(flat_);
    add(compositions_);
    std::ranges::for_each(steps_, add);
    std::ranges::sort(borders);
    borders.erase(std::unique(borders.begin(), borders.end()), borders.end());
    return borders;
  }

  Plan plan_at(std::size_t bytes) const {
    const Pick* pick = compositions_.empty() ? nullptr : &winner(compositions_, bytes).rule->pick;
    if (pick == nullptr || !pick->two_level) return {.flat = winner(flat_, bytes).choice};
    Plan plan{.composition = &two_level_form_of(kind_)};
    plan.segment = pick->segment != 0 ? pick->segment : plan.composition->default_segment;
    plan.leaders = std::max(pick->parameters.leaders, 1);
    for (std::size_t i = 0; i < steps_.size(); ++i) plan.steps[i] = winner(steps_[i], bytes).choice;
    return plan;
  }

  Explanation explain(std::size_t bytes) const {
    Explanation explanation{plan_at(bytes)};
    if (!compositions_.empty()) explanation.composition = decision_at(compositions_, bytes);
    const bool is_flat = explanation.plan.composition == nullptr;
    for (const Candidates& candidates : is_flat ? std::span(&flat_, 1) : std::span(steps_)) {
      explanation.algorithms.push_back(decision_at(candidates, bytes));
    }
    return explanation;
  }

 private:
  /// The rules about `kind` that fit the group, strongest first.
  std::vector<const Rule*> rules_of(Kind kind) const {
    std::vector<const Rule*> fitting;
    for (const std::span<const Rule> rules : {std::span(rules_), built_in_rules()}) {
      for (const Rule& rule : rules) {
        if (rule.kind == kind && rule.nodes.contains(shape_.nodes) &&
            rule.ranks_per_node.contains(shape_.most_per_node) && conditions_.allow(rule) &&
            rule.switches.value_or(shape_.switches) == shape_.switches) {
          fitting.push_back(&rule);
        }
      }
    }
    return fitting;
  }

  Candidate on_whole_group(const Rule& rule) const {
    if (rule.pick.algorithm == host_algorithm.name)
      return {&rule, rule.bytes, {&host_algorithm}, traits_.internal ? "cannot run a step" : ""};
    return candidate_of(rule, rule.bytes.within(rule.step_bytes),
                        find_algorithm(family_of(kind_), rule.pick.algorithm),
                        situation_of(kind_, shape_, traits_));
  }

  Candidates flat_candidates(Level level) const {
    Candidates candidates;
    for (const Rule* rule : rules_of(kind_)) {
      const bool named_by_alg = rule->topic == Topic::alg && !rule->pick.algorithm.empty() &&
                                (!rule->pick.two_level || level == Level::inter);
      if (named_by_alg || rule->topic == topic_of(level)) {
        candidates.push_back(on_whole_group(*rule));
      }
    }
    return candidates;
  }

  Candidates composition_candidates() const {
    Candidates candidates;
    for (const Rule* rule : rules_of(kind_)) {
      if (rule->topic != Topic::alg) continue;
      Candidate candidate{rule, rule->bytes};
      if (rule->pick.two_level && !Composition::can_serve(kind_, shape_, traits_)) {
        candidate.obstacle = obstacle_to_two_levels(kind_, traits_);
      } else if (!rule->pick.two_level && !rule->pick.algorithm.empty()) {
        candidate = on_whole_group(*rule);
      }
      candidates.push_back(candidate);
    }
    return candidates;
  }

  /// First the rules of the call's own collective, then those of the collective that the step runs.
  Candidates step_candidates(const Step& step) const {
    const Situation situation = step.situation(shape_, traits_);
    const std::size_t multiple = step.multiple(shape_);
    const Family family = family_of(step.kind);
    Candidates candidates;
    for (const Rule* rule : rules_of(kind_)) {
      const bool named_by_alg = rule->pick.two_level && step.level == Level::inter;
      if (!named_by_alg && rule->topic != topic_of(step.level)) continue;
      const Algorithm* algorithm = find_algorithm(family, rule->pick.algorithm);
      if (algorithm == nullptr && step.or_own_family) {
        algorithm = find_algorithm(family_of(kind_), rule->pick.algorithm);
      }
      if (algorithm == nullptr) continue;  // meant for another step
      const Range bytes = rule->bytes.within(divided(rule->step_bytes, multiple));
      candidates.push_back(candidate_of(*rule, bytes, algorithm, situation));
    }
    if (step.kind == kind_) return candidates;
    for (const Rule* rule : rules_of(step.kind)) {
      const Algorithm* algorithm = find_algorithm(family, rule->pick.algorithm);
      if (algorithm == nullptr || rule->topic != topic_of(step.level) || !rule->as_step) continue;
      const Range bytes = divided(rule->bytes.within(rule->step_bytes), multiple);
      candidates.push_back(candidate_of(*rule, bytes, algorithm, situation));
    }
    return candidates;
  }

  const Rules& rules_;
  Kind kind_;
  Shape shape_;
  Traits traits_;
  Conditions conditions_;

  Candidates flat_;
  Candidates compositions_;  // none if the group has only one level
  std::vector<Candidates> steps_;
};

}  // namespace

std::vector<PlanRange> select_plans(const Rules& rules, Kind kind, const Shape& shape,
                                    Traits traits, Conditions conditions) {
  if (traits.fixed_order) {
    const Algorithm& only = *find_algorithm(family_of(kind), fixed_order_name);
    return {{Range::no_limit, {.flat = {&only, only.defaults}}}};
  }
  const Selector selector(rules, kind, shape, traits, conditions);
  std::vector<PlanRange> ranges;
  for (const std::size_t border : selector.borders()) {
    const Plan plan = selector.plan_at(border);
    // Where nodes are uneven, two plans that are equal on this node may differ on another.
    const bool same_on_all_nodes = shape.even() || plan.composition == nullptr;
    if (same_on_all_nodes && !ranges.empty() && ranges.back().plan == plan) ranges.pop_back();
    ranges.push_back({border, plan});
  }
  return ranges;
}

Explanation explain_plan(const Rules& rules, Kind kind, const Shape& shape, Traits traits,
                         Conditions conditions, std::size_t bytes) {
  return Selector(rules, kind, shape, traits, conditions).explain(bytes);
}

}  // namespace openhcoll
