// The two-level form of every collective, under every kind of placement, with an algorithm drawn
// from the registry for each of its steps.
#include <gtest/gtest.h>

#include "algos/registry.hpp"
#include "tests/support/sweep.hpp"

namespace openhcoll::testing {
namespace {

enum class Placement { even_runs, uneven_runs, round_robin, shuffled, one_node, one_per_node };

std::vector<int> place(Placement placement, int ranks, Random& random) {
  const int some = 2 + random.below(4);
  std::vector<int> node_of_rank(ranks);
  for (int rank = 0, run = 0; rank < ranks; ++rank) {
    switch (placement) {
      case Placement::even_runs: node_of_rank[rank] = rank / some; break;
      case Placement::uneven_runs: node_of_rank[rank] = run += random.below(some) == 0; break;
      case Placement::round_robin: node_of_rank[rank] = rank % some; break;
      case Placement::shuffled: node_of_rank[rank] = random.below(some); break;
      case Placement::one_node: node_of_rank[rank] = 0; break;
      case Placement::one_per_node: node_of_rank[rank] = rank; break;
    }
  }
  return node_of_rank;
}

/// Where a segment is shared among many blocks, it must be larger for a sweep to stay quick.
std::size_t blocks_per_segment(Kind kind, const Shape& shape) {
  const Family family = family_of(kind);
  if (family <= Family::allreduce || family == Family::scan) return 1;
  if (block_sizes_of(kind) == BlockSizes::pairwise) return 1;
  return family == Family::alltoall ? shape.ranks * shape.most_per_node : shape.ranks;
}

/// Ranks that share a step draw the same algorithm for it, as they start from the same seed.
Plan draw_plan(const Scenario& scenario, const Shape& shape) {
  Plan plan{.composition = &two_level_form_of(scenario.kind)};
  plan.segment = plan.composition->default_segment;
  const bool tuned = scenario.seed % 3 != 0;
  if (tuned) plan.segment = swept_segment * blocks_per_segment(scenario.kind, shape);

  for (std::size_t i = 0; i < plan.composition->steps.size(); ++i) {
    const Step& step = plan.composition->steps[i];
    Random random(scenario.seed + i);
    const bool own_family = step.or_own_family && random.below(2) == 0;
    const auto candidates = algorithms_of(family_of(own_family ? scenario.kind : step.kind));
    const Situation situation = step.situation(shape, traits_of(scenario));
    const Algorithm* algorithm = nullptr;
    do {
      algorithm = &candidates[random.below(candidates.size())];
    } while (!algorithm->needs.met_by(situation));
    plan.steps[i] = scenario.seed == 0 ? Choice{algorithm, algorithm->defaults}
                                       : with_drawn_parameters(*algorithm, random);
  }
  return plan;
}

Traffic run_two_level(const Scenario& scenario, const std::vector<int>& node_of_rank) {
  return run_and_check(scenario, node_of_rank,
                       [&](const Layout& layout) { return draw_plan(scenario, layout.shape()); });
}

class EveryComposition : public ::testing::TestWithParam<Kind> {};

TEST_P(EveryComposition, MatchesTheSerialReference) {
  const Kind kind = GetParam();
  Random random(2);
  for (const int ranks : swept_rank_counts()) {
    for (int repeat = 0; repeat < 2; ++repeat) {
      for (Scenario scenario : swept_scenarios(kind, block_sizes_of(kind), ranks, random)) {
        if (family_of(kind) == Family::alltoall) scenario.in_place = false;
        const bool any_placement =
            Composition::can_serve(kind, {.consecutive = false}, traits_of(scenario));
        const auto placement = static_cast<Placement>(random.below(any_placement ? 6 : 2));
        ASSERT_EQ(run_two_level(scenario, place(placement, ranks, random)).failure, "")
            << scenario.describe() << " placement=" << static_cast<int>(placement);
      }
    }
  }
}

TEST_P(EveryComposition, OnlyLeadersUseTheNetworkForShortMessages) {
  const Kind kind = GetParam();
  // With seed 0 all parameters are the defaults, and both runs draw the same algorithms.
  Scenario scenario{.kind = kind, .sizes = BlockSizes::equal, .ranks = 3, .count = 4};
  const Traffic leaders_alone = run_two_level(scenario, {0, 1, 2});
  scenario.ranks = 12;
  const Traffic full_nodes = run_two_level(scenario, {0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2});
  ASSERT_EQ(full_nodes.failure, "");
  EXPECT_GT(full_nodes.messages_between_nodes, 0U);
  EXPECT_EQ(full_nodes.messages_between_nodes, leaders_alone.messages_between_nodes);
}

INSTANTIATE_TEST_SUITE_P(Kinds, EveryComposition, ::testing::ValuesIn(all_kinds),
                         [](const auto& test) { return std::string(name_of(test.param)); });

}  // namespace
}  // namespace openhcoll::testing
