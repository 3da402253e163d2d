#include "tools/tune/search.hpp"

#include "base/hash.hpp"
#include "tests/tools/tune/model_lab.hpp"
#include "tools/tune/bands.hpp"
#include "tools/tune/evidence.hpp"

namespace openhcoll::tune {
namespace {

using testing::names_in;
using Strings = std::vector<std::string>;

Quest quest_for(Kind kind, const Site& site, const std::string& entries = "") {
  return {kind, site, generic_rules(entries), {0, mib}, 1.05, 1000, [](const std::string&) {}};
}

/// Such as "ring:0-1K".
Strings changes_in(const Findings& found) {
  Strings changes;
  for (const Entry& entry : found.entries) {
    changes.push_back(names_in(entry.plan) + ':' + describe(entry.bytes));
  }
  return changes;
}

Rules rules_after(const Quest& quest, const Findings& found) {
  Rules rules;
  for (const Entry& entry : found.entries) {
    std::ranges::move(rules_of(entry, quest.site), std::back_inserter(rules));
  }
  rules.insert(rules.end(), quest.rules.begin(), quest.rules.end());
  return rules;
}

const std::string linear_allreduce = "{ collective = 'allreduce', alg = 'linear' }";

TEST(Evidence, BoundsNeedEnoughRoundsAndThenShrugOffOutliers) {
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

TEST(Evidence, AGainAtOneSizeExcusesNoLossAtAnother) {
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
  const Site site = site_of(1, 4);
  std::size_t next = 0;
  for (const Band& band : bands_of(OPENHCOLL_ALLREDUCE, {}, rules, site)) {
    EXPECT_EQ(band.bytes.least, next);
    EXPECT_EQ(site.plan(rules, OPENHCOLL_ALLREDUCE, band.bytes.least),
              site.plan(rules, OPENHCOLL_ALLREDUCE, band.bytes.most));
    EXPECT_LE(band.for_proof.front().bytes - band.bytes.least, sizeof(double));
    EXPECT_LT(band.bytes.most - band.for_proof.back().bytes, sizeof(double));
    next = band.bytes.most + 1;
  }
  EXPECT_EQ(next, 16 * mib + 1);
  EXPECT_EQ(bands_of(OPENHCOLL_ALLTOALL, {}, {}, site_of(64, 16)).back().bytes.most, 32 * kib);
}

TEST(Search, NoiseAndDriftAloneChangeNothing) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const Site site = seed % 4 == 0 ? site_of(2, 4) : site_of(1, 4);
    ModelLab lab(site, [](auto&, auto) { return 10; }, seed);
    lab.noise = 0.03 * (seed + 1);
    lab.stalls = 0.1;
    const Findings found = search(quest_for(OPENHCOLL_ALLREDUCE, site), lab);
    EXPECT_EQ(changes_in(found), Strings()) << "seed " << seed;
    EXPECT_EQ(found.unfinished_bands, 0);
  }
}

TEST(Search, AGainMustReachTheThreshold) {
  for (const double least_gain : {1.05, 1.2}) {
    Quest quest = quest_for(OPENHCOLL_ALLREDUCE, site_of(4, 1), linear_allreduce);
    quest.least_gain = least_gain;
    ModelLab lab(quest.site, all_alike_but("ring", [](auto) { return 10 / 1.15; }));
    const Findings found = search(quest, lab);
    EXPECT_EQ(changes_in(found), least_gain < 1.15 ? Strings{"ring:0-1M"} : Strings());
    EXPECT_NEAR(found.mean_gain, least_gain < 1.15 ? 1.15 : 1, 0.01);
  }
}

TEST(Search, AGainInBatchesExcusesNoLossInLoneCalls) {
  for (const double lone_us : {10, 12}) {
    const Quest quest = quest_for(OPENHCOLL_ALLREDUCE, site_of(4, 1), linear_allreduce);
    ModelLab lab(quest.site, all_alike_but("ring", [](auto) { return 5; }));
    lab.model_of_lone_calls = all_alike_but("ring", [&](auto) { return lone_us; });
    EXPECT_EQ(changes_in(search(quest, lab)), lone_us == 10 ? Strings{"ring:0-1M"} : Strings());
  }
}

TEST(Search, AWinnerThatCannotRepeatItIsDropped) {
  Quest quest = quest_for(OPENHCOLL_ALLREDUCE, site_of(4, 1), linear_allreduce);
  bool is_confirming = false;
  quest.tell_progress = [&](const std::string& news) {
    is_confirming = news.starts_with("confirming");
  };
  ModelLab lab(quest.site, all_alike_but("ring", [&](auto) { return is_confirming ? 10 : 5; }));
  EXPECT_EQ(changes_in(search(quest, lab)), Strings());
  EXPECT_TRUE(is_confirming);
}

TEST(Search, AWinnerThatLosesInAnotherMoodOfTheMachineIsDropped) {
  Quest quest = quest_for(OPENHCOLL_ALLREDUCE, site_of(4, 1), linear_allreduce);
  quest.sizes = {0, 16};
  for (const double us_in_bad_mood : {9, 12}) {
    Range bad_mood{Range::no_limit};  // in seconds
    Lab* clock = nullptr;
    ModelLab lab(quest.site, all_alike_but("ring", [&](auto) {
                   return bad_mood.contains(static_cast<std::size_t>(clock->now())) ? us_in_bad_mood
                                                                                    : 5;
                 }));
    clock = &lab;
    quest.tell_progress = [&](const std::string& news) {
      const auto soon = static_cast<std::size_t>(lab.now()) + 2;
      if (news.starts_with("confirming")) bad_mood = {soon, soon};
    };
    EXPECT_EQ(changes_in(search(quest, lab)),
              us_in_bad_mood < 10 ? Strings{"ring:0-16"} : Strings());
  }
}

TEST(Search, ABandWithACrossoverInItStaysAsItIs) {
  const Quest quest = quest_for(OPENHCOLL_ALLREDUCE, site_of(4, 1), linear_allreduce);
  const auto ring_us = [](std::size_t bytes) { return bytes > 17'000 && bytes < 250'000 ? 2 : 12; };
  ModelLab lab(quest.site, all_alike_but("ring", ring_us));
  EXPECT_EQ(changes_in(search(quest, lab)), Strings{"ring:32769-128K"});
}

TEST(Search, WhereRulesSeeNoSizeAPlanMustHoldUpAtAll) {
  const Quest quest =
      quest_for(OPENHCOLL_ALLTOALLV, site_of(4, 1), "{ collective = 'alltoallv', alg = 'linear' }");
  for (const double long_us : {10, 12}) {
    ModelLab lab(quest.site,
                 all_alike_but("pairwise", [&](auto bytes) { return bytes < mib ? 5 : long_us; }));
    lab.noise = 0.005;
    EXPECT_EQ(changes_in(search(quest, lab)), long_us == 10 ? Strings{"pairwise:0-+"} : Strings());
  }
}

TEST(Search, ClimbsToTheBestParameter) {
  Quest quest = quest_for(OPENHCOLL_BCAST, site_of(8, 1),
                          "{ collective = 'bcast', alg = 'pipeline(segment=256K)' }");
  quest.sizes = {512 * kib + 1, mib};
  ModelLab lab(quest.site, [](const Plan& plan, auto) {
    if (names_in(plan) != "pipeline") return 100.0;
    return 10 +
           3 * std::abs(std::log2(static_cast<double>(plan.flat.parameters.segment) / (32 * kib)));
  });
  const Findings found = search(quest, lab);
  ASSERT_EQ(found.entries.size(), 1U);
  EXPECT_EQ(describe(found.entries[0].plan), "flat pipeline(segment=32K)");
}

TEST(Search, TriesMoreLeaders) {
  Quest quest = quest_for(OPENHCOLL_ALLREDUCE, site_of(4, 8),
                          "{ collective = 'allreduce', alg = 'two_level' }");
  quest.sizes = {512 * kib + 1, mib};
  ModelLab lab(quest.site, [](const Plan& plan, auto) { return plan.leaders == 2 ? 10 : 20; });
  const Findings found = search(quest, lab);
  EXPECT_EQ(quest.site.plan(rules_after(quest, found), quest.kind, mib).leaders, 2);
}

TEST(Search, LeavesTheDirectPathToTheSizesAboveAGain) {
  const std::string exchange = "{ collective = 'allreduce', alg = 'exchange' }";
  for (const Range faster : {Range{65, 256}, Range{65, 8 * kib}}) {
    const Quest quest = quest_for(OPENHCOLL_ALLREDUCE, site_of(1, 4), exchange);
    ModelLab lab(quest.site, all_alike_but("ring", [&](auto bytes) {
                   return faster.contains(bytes) ? 5 : 20;
                 }));
    EXPECT_EQ(changes_in(search(quest, lab)),
              faster.most == 256 ? Strings() : Strings{"ring:65-8K"});
  }
}

TEST(Search, LeavesTheDirectPathToTheSizesThatAreNotTuned) {
  const auto changes_on = [](int nodes, int ranks_per_node) {
    Quest quest = quest_for(OPENHCOLL_ALLREDUCE, site_of(nodes, ranks_per_node),
                            "{ collective = 'allreduce', alg = 'exchange' }");
    quest.sizes = {0, 256};
    ModelLab lab(quest.site, all_alike_but("ring", [](auto /*bytes*/) { return 5; }));
    return changes_in(search(quest, lab));
  };
  EXPECT_EQ(changes_on(1, 4), Strings());
  EXPECT_EQ(changes_on(most_direct_ranks_over_network, 1), Strings());
  EXPECT_EQ(changes_on(most_direct_ranks_over_network + 1, 1), Strings{"ring:0-256"});
}

TEST(Search, NoiseDoesNotSplitARuleOverAParameterWithoutEffect) {
  Quest quest =
      quest_for(OPENHCOLL_REDUCE, site_of(1, 2), "{ collective = 'reduce', alg = 'pipeline' }");
  quest.sizes = {0, 4 * kib};
  for (unsigned seed = 0; seed < 10; ++seed) {
    ModelLab lab(
        quest.site,
        [](const Plan& plan, std::size_t bytes) {
          return names_in(plan) == "linear" && plan.flat.parameters.segment >= bytes ? 2 : 10;
        },
        seed);
    lab.noise = 0.2;
    EXPECT_EQ(changes_in(search(quest, lab)), Strings{"linear:0-4K"}) << "seed " << seed;
  }
}

TEST(Search, RecoversFromBadRulesAtEveryLevel) {
  Quest quest =
      quest_for(OPENHCOLL_ALLREDUCE, site_of(3, 4),
                "{ collective = 'allreduce', alg = 'two_level_ring', intra = 'pipeline' }");
  quest.sizes = {0, 256};
  const Plan built_in = quest.site.plan({}, quest.kind, 8);
  ModelLab lab(quest.site, [&](const Plan& plan, auto) { return plan == built_in ? 1 : 10; });
  const Findings found = search(quest, lab);
  EXPECT_EQ(quest.site.plan(rules_after(quest, found), quest.kind, 8), built_in);
  EXPECT_NEAR(found.best_gain, 10, 0.5);
}

TEST(Search, KeepsToItsTimeAndSaysWhatItMissed) {
  for (const double seconds : {0.001, 0.5, 2.0}) {
    Quest quest = quest_for(OPENHCOLL_ALLREDUCE, site_of(4, 1), linear_allreduce);
    quest.deadline = seconds;
    ModelLab lab(quest.site, [](const Plan& plan, std::size_t bytes) {
      return (names_in(plan) == "ring" ? 1 : 3) * (1 + static_cast<double>(bytes) / 100);
    });
    const Findings found = search(quest, lab);
    EXPECT_LE(lab.now(), seconds + lab.longest_turn);
    EXPECT_GT(found.unfinished_bands, 0);
    EXPECT_EQ(found.changed_bands > 0, seconds > 0.001) << "some bands are seen through";
  }
}

TEST(Search, AFirstHeatThatOutlastsItsShareIsNotThrownAway) {
  Quest quest =
      quest_for(OPENHCOLL_BARRIER, site_of(2, 4), "{ collective = 'barrier', alg = 'linear' }");
  quest.deadline = 3;
  ModelLab lab(quest.site,
               [](const Plan& plan, auto) { return names_in(plan) == "bruck" ? 1e3 : 1e4; });
  lab.stalls = 0;
  EXPECT_EQ(changes_in(search(quest, lab)), Strings{"bruck:0-+"});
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
  const std::vector<Site> sites{
      site_of(1, 5), site_of(6, 1), site_of(2, 4), {{7, 3, 3, 3, false}, {true}}};
  int changed = 0;
  for (const Kind tuned : all_kinds) {
    const unsigned seed = tuned;
    const Model model = random_model(seed);
    for (const Site& site : {sites[seed % 2], sites[2 + seed % 2]}) {
      Quest quest = quest_for(tuned, site);
      quest.sizes = {1000, 40'000};
      ModelLab lab(site, model, seed);
      const Findings found = search(quest, lab);
      changed += found.changed_bands;
      const Rules rules = rules_after(quest, found);
      for (const Kind kind : all_kinds) {
        const bool sees_size =
            kind != OPENHCOLL_BARRIER && block_sizes_of(kind) != BlockSizes::pairwise;
        for (std::size_t bytes = 8; bytes < mib; bytes += bytes / (kind == tuned ? 8 : 1)) {
          const Plan before = site.plan({}, kind, bytes);
          const Plan after = site.plan(rules, kind, bytes);
          if (kind != tuned || (sees_size && !quest.sizes.contains(bytes))) {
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

}  // namespace
}  // namespace openhcoll::tune
