// Every registered algorithm, for every collective of its family that it can serve.
#include <gtest/gtest.h>

#include "algos/registry.hpp"
#include "tests/support/sweep.hpp"

namespace openhcoll::testing {
namespace {

struct Subject {
  const Algorithm* algorithm;
  Kind kind;
  BlockSizes sizes;
};

std::vector<Subject> all_subjects() {
  std::vector<Subject> subjects;
  for (const Kind kind : all_kinds) {
    if (kind == OPENHCOLL_ALLTOALLW) continue;  // by now the same as alltoallv
    for (const Algorithm& algorithm : algorithms_of(family_of(kind))) {
      BlockSizes sizes = block_sizes_of(kind);
      // The leaders of uneven nodes gather and scatter blocks that differ but are known.
      if (has_root(algorithm.family) && sizes == BlockSizes::pairwise) {
        sizes = std::max(algorithm.needs.sizes, BlockSizes::known);
      }
      if (sizes <= algorithm.needs.sizes) subjects.push_back({&algorithm, kind, sizes});
    }
  }
  return subjects;
}

/// The nearest scenario that the algorithm can serve, ranks aside.
Scenario within(const Needs& needs, Scenario scenario) {
  if (needs.commutative && scenario.op == TestOp::ordered) scenario.op = TestOp::sum;
  if (needs.separate_buffers) scenario.in_place = false;
  return scenario;
}

class EveryAlgorithm : public ::testing::TestWithParam<Subject> {};

TEST_P(EveryAlgorithm, MatchesTheSerialReference) {
  const auto [algorithm, kind, sizes] = GetParam();
  Random random(1);
  for (const int ranks : swept_rank_counts()) {
    if (algorithm->needs.even_ranks && ranks % 2 != 0) continue;
    for (const Scenario& drawn : swept_scenarios(kind, sizes, ranks, random)) {
      const Scenario scenario = within(algorithm->needs, drawn);
      const Plan plan{.flat = with_drawn_parameters(*algorithm, random)};
      std::vector<int> node_of_rank(ranks);
      for (int& node : node_of_rank) node = random.below(2);

      const Traffic traffic =
          run_and_check(scenario, node_of_rank, [&](const Layout& /*unused*/) { return plan; });
      ASSERT_EQ(traffic.failure, "") << scenario.describe();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Registry, EveryAlgorithm, ::testing::ValuesIn(all_subjects()),
                         [](const auto& test) {
                           return std::string(name_of(test.param.kind)) + "_" +
                                  std::string(test.param.algorithm->name);
                         });

}  // namespace
}  // namespace openhcoll::testing
