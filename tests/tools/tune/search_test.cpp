#include "tools/tune/search.hpp"

#include "base/hash.hpp"
#include "tests/tools/tune/model_timer.hpp"
#include "tools/tune/bands.hpp"
#include "tools/tune/significance.hpp"

namespace openhcoll::tune {
namespace {

using testing::names_in;
using Strings = std::vector<std::string>;

TuningRequest request_for(Kind kind, const Target& target, const std::string& entries = "") {
  return {kind, target, generic_rules(entries), {0, mib}, 1.05, 1000, [](const std::string&) {}};
}

/// Such as "ring:0-1K".
Strings changes_in(const SearchSummary& found) {
  Strings changes;
  for (const TuningEntry& entry : found.entries) {
    changes.push_back(names_in(entry.plan) + ':' + describe(entry.bytes));
  }
  return changes;
}

Rules rules_after(const TuningRequest& request, const SearchSummary& found) {
  Rules rules;
  for (const TuningEntry& entry : found.entries) {
    std::ranges::move(rules_of(entry, request.target), std::back_inserter(rules));
  }
  rules.insert(rules.end(), request.rules.begin(), request.rules.end());
  return rules;
}

const std::string linear_allreduce = "{ collective = 'allreduce', alg = 'linear' }";

TEST(Significance, BoundsNeedEnoughRoundsAndThenShrugOffOutliers) {
  EXPECT_EQ(estimate(Speedups(fewest_rounds_for_proof - 1, 2)).low, 0);
  EXPECT_EQ(estimate({8, 7, 6, 5, 4, 3, 2, 1}).low, 1);
  EXPECT_EQ(estimate({8, 7, 6, 5, 4, 3, 2, 1}).high, 8);
  // Of 20 fair coins, at most 3 show heads in 0.13% of all throws, and at most 4 in 0.59%.
  Speedups speedups(20, 2);
  std::fill_n(speedups.begin(), 3, 0.1);
  EXPECT_EQ(estimate(speedups).low, 2);
  speedups[3] = 0.1;
  EXPECT_EQ(estimate(speedups).low, 0.1);
  EXPECT_DOUBLE_EQ(estimate(speedups).median, 2);
}

TEST(Significance, AGainAtOneSizeExcusesNoLossAtAnother) {
  const auto verdict = [](double one, double other) {
    return verdict_on(std::vector{Speedups(10, one), Speedups(10, other)}, 1.05);
  };
  EXPECT_EQ(verdict(3, 1), Verdict::gain);
  EXPECT_EQ(verdict(3, 0.97), Verdict::no_gain);
  EXPECT_EQ(verdict(1.06, 1.06), Verdict::gain);
  EXPECT_EQ(verdict(1.04, 1.04), Verdict::no_gain);
}

TEST(Bands, AdjoinSplitAtTheRulesAndAreProbedAtBothEnds) {
  const Rules rules = generic_rules("{ collective = 'allreduce', alg = 'ring:3001-5003' }");
  const Target target = target_of(1, 4);
  std::size_t next = 0;
  for (const Band& band : bands_of(OPENHCOLL_ALLREDUCE, {}, rules, target)) {
    EXPECT_EQ(band.bytes.least, next);
    EXPECT_EQ(target.plan(rules, OPENHCOLL_ALLREDUCE, band.bytes.least),
              target.plan(rules, OPENHCOLL_ALLREDUCE, band.bytes.most));
    EXPECT_LE(band.for_proof.front().bytes - band.bytes.least, sizeof(double));
    EXPECT_LT(band.bytes.most - band.for_proof.back().bytes, sizeof(double));
    next = band.bytes.most + 1;
  }
  EXPECT_EQ(next, 16 * mib + 1);
  EXPECT_EQ(bands_of(OPENHCOLL_ALLTOALL, {}, {}, target_of(64, 16)).back().bytes.most, 32 * kib);
}

TEST(Search, NoiseAndDriftAloneChangeNothing) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const Target target = seed % 4 == 0 ? target_of(2, 4) : target_of(1, 4);
    ModelTimer timer(target, [](auto&, auto) { return 10; }, seed);
    timer.noise = 0.03 * (seed + 1);
    timer.stalls = 0.1;
    const SearchSummary found = search(request_for(OPENHCOLL_ALLREDUCE, target), timer);
    EXPECT_EQ(changes_in(found), Strings()) << "seed " << seed;
    EXPECT_EQ(found.unfinished_bands, 0);
  }
}

TEST(Search, AGainMustReachTheThreshold) {
  for (const double least_gain : {1.05, 1.2}) {
    TuningRequest request = request_for(OPENHCOLL_ALLREDUCE, target_of(4, 1), linear_allreduce);
    request.least_gain = least_gain;
    ModelTimer timer(request.target, all_alike_but("ring", [](auto) { return 10 / 1.15; }));
    const SearchSummary found = search(request, timer);
    EXPECT_EQ(changes_in(found), least_gain < 1.15 ? Strings{"ring:0-1M"} : Strings());
    EXPECT_NEAR(found.mean_gain, least_gain < 1.15 ? 1.15 : 1, 0.01);
  }
}

TEST(Search, AGainInBatchesExcusesNoLossInIsolatedCalls) {
  for (const double isolated_us : {10, 12}) {
    const TuningRequest request =
        request_for(OPENHCOLL_ALLREDUCE, target_of(4, 1), linear_allreduce);
    ModelTimer timer(request.target, all_alike_but("ring", [](auto) { return 5; }));
    timer.model_of_isolated_calls = all_alike_but("ring", [&](auto) { return isolated_us; });
    EXPECT_EQ(changes_in(search(request, timer)),
              isolated_us == 10 ? Strings{"ring:0-1M"} : Strings());
  }
}

TEST(Search, AWinnerThatCannotRepeatItIsDropped) {
  TuningRequest request = request_for(OPENHCOLL_ALLREDUCE, target_of(4, 1), linear_allreduce);
  bool is_confirming = false;
  request.report_progress = [&](const std::string& message) {
    is_confirming = message.starts_with("confirming");
  };
  ModelTimer timer(request.target,
                   all_alike_but("ring", [&](auto) { return is_confirming ? 10 : 5; }));
  EXPECT_EQ(changes_in(search(request, timer)), Strings());
  EXPECT_TRUE(is_confirming);
}

TEST(Search, AWinnerThatLosesInALaterPhaseOfTheMachineIsDropped) {
  TuningRequest request = request_for(OPENHCOLL_ALLREDUCE, target_of(4, 1), linear_allreduce);
  request.sizes = {0, 16};
  for (const double us_in_slow_phase : {9, 12}) {
    Range slow_phase{Range::no_limit};  // in seconds
    Timer* clock = nullptr;
    ModelTimer timer(
        request.target, all_alike_but("ring", [&](auto) {
          return slow_phase.contains(static_cast<std::size_t>(clock->now())) ? us_in_slow_phase : 5;
        }));
    clock = &timer;
    request.report_progress = [&](const std::string& message) {
      const auto soon = static_cast<std::size_t>(timer.now()) + 2;
      if (message.starts_with("confirming")) slow_phase = {soon, soon};
    };
    EXPECT_EQ(changes_in(search(request, timer)),
              us_in_slow_phase < 10 ? Strings{"ring:0-16"} : Strings());
  }
}

TEST(Search, ABandWithACrossoverInItStaysAsItIs) {
  const TuningRequest request = request_for(OPENHCOLL_ALLREDUCE, target_of(4, 1), linear_allreduce);
  const auto ring_us = [](std::size_t bytes) { return bytes > 17'000 && bytes < 250'000 ? 2 : 12; };
  ModelTimer timer(request.target, all_alike_but("ring", ring_us));
  EXPECT_EQ(changes_in(search(request, timer)), Strings{"ring:32769-128K"});
}

TEST(Search, WhereRulesSeeNoSizeAPlanMustHoldUpAtAll) {
  const TuningRequest request = request_for(OPENHCOLL_ALLTOALLV, target_of(4, 1),
                                            "{ collective = 'alltoallv', alg = 'linear' }");
  for (const double long_us : {10, 12}) {
    ModelTimer timer(request.target, all_alike_but("pairwise", [&](auto bytes) {
                       return bytes < mib ? 5 : long_us;
                     }));
    timer.noise = 0.005;
    EXPECT_EQ(changes_in(search(request, timer)),
              long_us == 10 ? Strings{"pairwise:0-+"} : Strings());
  }
}

TEST(Search, ClimbsToTheBestParameter) {
  TuningRequest request = request_for(OPENHCOLL_BCAST, target_of(8, 1),
                                      "{ collective = 'bcast', alg = 'pipeline(segment=256K)' }");
  request.sizes = {512 * kib + 1, mib};
  ModelTimer timer(request.target, [](const Plan& plan, auto) {
    if (names_in(plan) != "pipeline") return 100.0;
    return 10 +
           3 * std::abs(std::log2(static_cast<double>(plan.flat.parameters.segment) / (32 * kib)));
  });
  const SearchSummary found = search(request, timer);
  ASSERT_EQ(found.entries.size(), 1U);
  EXPECT_EQ(describe(found.entries[0].plan), "flat pipeline(segment=32K)");
}

TEST(Search, TriesMoreLeaders) {
  TuningRequest request = request_for(OPENHCOLL_ALLREDUCE, target_of(4, 8),
                                      "{ collective = 'allreduce', alg = 'two_level' }");
  request.sizes = {512 * kib + 1, mib};
  ModelTimer timer(request.target,
                   [](const Plan& plan, auto) { return plan.leaders == 2 ? 10 : 20; });
  const SearchSummary found = search(request, timer);
  EXPECT_EQ(request.target.plan(rules_after(request, found), request.kind, mib).leaders, 2);
}

TEST(Search, ARuleCoversOnlyTheBandsThatItHasWon) {
  const TuningRequest request = request_for(OPENHCOLL_ALLREDUCE, target_of(1, 4),
                                            "{ collective = 'allreduce', alg = 'exchange' }");
  ModelTimer timer(request.target, all_alike_but("ring", [](auto bytes) {
                     return Range{65, 256}.contains(bytes) ? 5 : 20;
                   }));
  EXPECT_EQ(changes_in(search(request, timer)), Strings{"ring:65-256"});
}

TEST(Search, NoiseDoesNotSplitARuleOverAParameterWithoutEffect) {
  TuningRequest request =
      request_for(OPENHCOLL_REDUCE, target_of(1, 2), "{ collective = 'reduce', alg = 'pipeline' }");
  request.sizes = {0, 4 * kib};
  for (unsigned seed = 0; seed < 10; ++seed) {
    ModelTimer timer(
        request.target,
        [](const Plan& plan, std::size_t bytes) {
          return names_in(plan) == "linear" && plan.flat.parameters.segment >= bytes ? 2 : 10;
        },
        seed);
    timer.noise = 0.2;
    EXPECT_EQ(changes_in(search(request, timer)), Strings{"linear:0-4K"}) << "seed " << seed;
  }
}

TEST(Search, RecoversFromBadRulesAtEveryLevel) {
  TuningRequest request =
      request_for(OPENHCOLL_ALLREDUCE, target_of(3, 4),
                  "{ collective = 'allreduce', alg = 'two_level_ring', intra = 'pipeline' }");
  request.sizes = {0, 256};
  const Plan built_in = request.target.plan({}, request.kind, 8);
  ModelTimer timer(request.target,
                   [&](const Plan& plan, auto) { return plan == built_in ? 1 : 10; });
  const SearchSummary found = search(request, timer);
  EXPECT_EQ(request.target.plan(rules_after(request, found), request.kind, 8), built_in);
  EXPECT_NEAR(found.best_gain, 10, 0.5);
}

TEST(Search, KeepsToItsTimeAndSaysWhatItMissed) {
  for (const double seconds : {0.001, 0.5, 2.0}) {
    TuningRequest request = request_for(OPENHCOLL_ALLREDUCE, target_of(4, 1), linear_allreduce);
    request.deadline = seconds;
    ModelTimer timer(request.target, [](const Plan& plan, std::size_t bytes) {
      return (names_in(plan) == "ring" ? 1 : 3) * (1 + static_cast<double>(bytes) / 100);
    });
    const SearchSummary found = search(request, timer);
    EXPECT_LE(timer.now(), seconds + timer.longest_batch);
    EXPECT_GT(found.unfinished_bands, 0);
    EXPECT_EQ(found.changed_bands > 0, seconds > 0.001) << "some bands are seen through";
  }
}

TEST(Search, AFirstStageThatOutlastsItsShareIsNotThrownAway) {
  TuningRequest request =
      request_for(OPENHCOLL_BARRIER, target_of(2, 4), "{ collective = 'barrier', alg = 'linear' }");
  request.deadline = 3;
  ModelTimer timer(request.target,
                   [](const Plan& plan, auto) { return names_in(plan) == "bruck" ? 1e3 : 1e4; });
  timer.stalls = 0;
  EXPECT_EQ(changes_in(search(request, timer)), Strings{"bruck:0-+"});
}

/// Each plan has a latency and a bandwidth of its own, so they cross over anywhere.
Model random_model(unsigned seed) {
  return [seed](const Plan& plan, std::size_t bytes) {
    const std::uint64_t hash = hash_of(std::to_string(seed) + describe(plan));
    const auto factor = [](std::uint64_t bits) {
      return 1 + static_cast<double>(bits % 1009) / 300;
    };
    return factor(hash) + factor(hash >> 32) * static_cast<double>(bytes) / 5000;
  };
}

TEST(Search, MakesNoSizeOfAnyCollectiveWorse) {
  const std::vector<Target> targets{
      target_of(1, 5), target_of(6, 1), target_of(2, 4), {{7, 3, 3, 3, false}, {true}}};
  int changed = 0;
  for (const Kind tuned : group_kinds) {
    const unsigned seed = tuned;
    const Model model = random_model(seed);
    for (const Target& target : {targets[seed % 2], targets[2 + seed % 2]}) {
      TuningRequest request = request_for(tuned, target);
      request.sizes = {1000, 40'000};
      ModelTimer timer(target, model, seed);
      const SearchSummary found = search(request, timer);
      changed += found.changed_bands;
      const Rules rules = rules_after(request, found);
      for (const Kind kind : group_kinds) {
        const bool sees_size =
            kind != OPENHCOLL_BARRIER && block_sizes_of(kind) != BlockSizes::pairwise;
        for (std::size_t bytes = 8; bytes < mib; bytes += bytes / (kind == tuned ? 8 : 1)) {
          const Plan before = target.plan({}, kind, bytes);
          const Plan after = target.plan(rules, kind, bytes);
          if (kind != tuned || (sees_size && !request.sizes.contains(bytes))) {
            ASSERT_EQ(after, before) << name_of(tuned) << " changed " << name_of(kind);
          } else if (kind != OPENHCOLL_BARRIER) {
            ASSERT_LE(model(after, bytes), 1.03 * model(before, bytes))
                << name_of(kind) << ' ' << bytes;
          }
        }
      }
    }
  }
  EXPECT_GT(changed, 50);
}

TEST(Search, KeepsTheHostsOwnCollectiveWhereItWins) {
  const Target target = target_of(2, 4);
  ModelTimer timer(
      target, all_alike_but("host", [](std::size_t bytes) { return bytes > 4 * kib ? 5 : 20; }));
  EXPECT_EQ(changes_in(search(request_for(OPENHCOLL_BCAST, target), timer)),
            Strings{"host:4097-1M"});
}

}  // namespace
}  // namespace openhcoll::tune
