// The two-level form of every collective, under every kind of placement, with an algorithm drawn
// from the registry for each of its steps.
#include <gtest/gtest.h>

#include <set>

#include "algos/registry/registry.hpp"
#include "runtime/config/rules/parameters.hpp"
#include "tests/algos/pool_meter.hpp"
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
Plan draw_plan(const Scenario& scenario, const Shape& shape, int leaders) {
  Plan plan{.composition = &two_level_form_of(scenario.kind), .leaders = leaders};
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

Traffic run_two_level(const Scenario& scenario, const std::vector<int>& node_of_rank,
                      int leaders = 1, const std::vector<int>& switch_of_node = {}) {
  const auto plan_of = [&](const Layout& layout) {
    return draw_plan(scenario, layout.shape(), leaders);
  };
  return run_and_check(scenario, node_of_rank, plan_of, nullptr, switch_of_node);
}

bool can_work_in_place(Kind kind) {
  return family_of(kind) != Family::alltoall || kind == OPENHCOLL_ALLTOALL;
}

void sweep(Kind kind, int most_leaders) {
  Random random(2);
  for (const int ranks : swept_rank_counts()) {
    for (int repeat = 0; repeat < 2; ++repeat) {
      for (Scenario scenario : swept_scenarios(kind, block_sizes_of(kind), ranks, random)) {
        if (!can_work_in_place(kind)) scenario.in_place = false;
        scenario.scattered_input = family_of(kind) == Family::reduce_scatter && repeat == 1;
        const bool any_placement =
            Composition::can_serve(kind, {.consecutive = false}, traits_of(scenario));
        const auto placement = static_cast<Placement>(random.below(any_placement ? 6 : 2));
        const int leaders = most_leaders == 1 ? 1 : 2 + random.below(most_leaders - 1);
        const std::vector<int> nodes = place(placement, ranks, random);
        std::vector<int> switches(repeat == 1 ? std::ranges::max(nodes) + 1 : 0);
        for (int& leaf : switches) leaf = random.below(3);
        ASSERT_EQ(run_two_level(scenario, nodes, leaders, switches).failure, "")
            << scenario.describe() << " placement=" << static_cast<int>(placement)
            << " leaders=" << leaders << " switches=" << !switches.empty();
      }
    }
  }
}

class EveryComposition : public ::testing::TestWithParam<Kind> {};

TEST_P(EveryComposition, MatchesTheSerialReference) { sweep(GetParam(), 1); }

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

int steps_under_way = 0;
int most_steps_under_way = 0;

Task counted_bcast(Channel channel, Call call, Parameters /*unused*/) {
  if (channel.rank() == call.root) co_return co_await channel.send(1 - call.root, call.output());
  most_steps_under_way = std::max(most_steps_under_way, ++steps_under_way);
  co_await channel.receive(call.root, call.output());
  --steps_under_way;
}

TEST(OneLeader, KeepsTwoSegmentsUnderWayBetweenNodes) {
  const Algorithm counted{.family = Family::bcast, .run = counted_bcast};
  const Scenario scenario{.kind = OPENHCOLL_BCAST, .ranks = 4, .count = 1000};
  const auto plan_of = [&](const Layout& layout) {
    Plan plan = draw_plan(scenario, layout.shape(), 1);
    plan.segment = 256;
    plan.steps[0] = {&counted};
    return plan;
  };
  EXPECT_EQ(run_and_check(scenario, {0, 0, 1, 1}, plan_of).failure, "");
  EXPECT_EQ(most_steps_under_way, 2);
}

class SeveralLeaders : public EveryComposition {};

TEST_P(SeveralLeaders, MatchTheSerialReference) { sweep(GetParam(), 6); }

// An allgather and a reduce_scatter share long blocks out in another way than short ones.
TEST_P(SeveralLeaders, MatchItWithLongBlocks) {
  Random random(5);
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const int ranks = 3 + random.below(10);
    const Scenario scenario{
        .kind = GetParam(),
        .sizes = block_sizes_of(GetParam()),
        .ranks = ranks,
        .root = random.below(ranks),
        .count = 2 * kib,
        .in_place = can_work_in_place(GetParam()) && seed % 4 == 1,
        .scattered_input = family_of(GetParam()) == Family::reduce_scatter && seed % 4 == 2,
        .seed = 3 * seed};
    const std::vector<int> nodes = place(static_cast<Placement>(seed / 6), ranks, random);
    ASSERT_EQ(run_two_level(scenario, nodes, 2 + random.below(4)).failure, "")
        << scenario.describe();
  }
}

TEST_P(SeveralLeaders, CanBeAsManyAsARuleMayAskFor) {
  const int most = static_cast<int>(all_parameters.back().allowed.most);
  std::vector<int> node_of_rank(most, 0);
  node_of_rank.insert(node_of_rank.end(), {1, 2, 2, 2});
  const Scenario scenario{.kind = GetParam(), .ranks = most + 4, .root = 5, .count = 200};
  EXPECT_EQ(run_two_level(scenario, node_of_rank, most).failure, "");
}

class SharedTraffic : public EveryComposition {};

TEST_P(SharedTraffic, PassesThroughEveryRankAndIsNoMore) {
  const std::vector<int> node_of_rank{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3};
  const Scenario scenario{.kind = GetParam(), .ranks = 14, .root = 6, .count = 1024};
  const Traffic one = run_two_level(scenario, node_of_rank, 1);
  const Traffic four = run_two_level(scenario, node_of_rank, 4);
  ASSERT_EQ(four.failure, "");
  EXPECT_EQ(four.bytes_between_nodes, one.bytes_between_nodes);
  const auto ranks_on_the_network = [&](const Traffic& traffic) {
    std::set<int> ranks;
    for (int from = 0; from < scenario.ranks; ++from) {
      for (int to = 0; to < scenario.ranks; ++to) {
        const bool crosses = node_of_rank[from] != node_of_rank[to];
        if (crosses && traffic.flow(from, to).bytes != 0) ranks.insert({from, to});
      }
    }
    return std::ssize(ranks);
  };
  EXPECT_EQ(ranks_on_the_network(one), 4);
  EXPECT_EQ(ranks_on_the_network(four), scenario.ranks);
}

TEST_P(SeveralLeaders, NeedNoMoreMemoryForALongerMessage) {
  if (GetParam() == OPENHCOLL_ALLGATHER)
    return;  // it has no rounds, and some algorithms pack it all
  const auto peak_for = [](std::size_t count) {
    // With this seed, the segments are short.
    const Scenario scenario{.kind = GetParam(), .ranks = 8, .root = 1, .count = count, .seed = 1};
    return peak_pool_bytes(
        [&] { EXPECT_EQ(run_two_level(scenario, {0, 0, 0, 0, 1, 2, 2, 2}, 4).failure, ""); });
  };
  EXPECT_LT(peak_for(32 * kib), 2 * peak_for(kib));
}

std::string name_of_test(const ::testing::TestParamInfo<Kind>& test) {
  return std::string(name_of(test.param));
}

INSTANTIATE_TEST_SUITE_P(Kinds, EveryComposition, ::testing::ValuesIn(group_kinds), name_of_test);
INSTANTIATE_TEST_SUITE_P(Kinds, SeveralLeaders,
                         ::testing::Values(OPENHCOLL_BCAST, OPENHCOLL_REDUCE, OPENHCOLL_ALLREDUCE,
                                           OPENHCOLL_ALLTOALL, OPENHCOLL_ALLTOALLV,
                                           OPENHCOLL_ALLGATHER, OPENHCOLL_ALLGATHERV,
                                           OPENHCOLL_REDUCE_SCATTER,
                                           OPENHCOLL_REDUCE_SCATTER_BLOCK),
                         name_of_test);
INSTANTIATE_TEST_SUITE_P(Kinds, SharedTraffic,
                         ::testing::Values(OPENHCOLL_BCAST, OPENHCOLL_REDUCE, OPENHCOLL_ALLREDUCE,
                                           OPENHCOLL_ALLTOALL),
                         name_of_test);

}  // namespace
}  // namespace openhcoll::testing
