// A band's first contender meets the plan in force on fresh measurements, under the rules as they
// would be written. A winner is then watched for some seconds more, since a machine's moods can
// outlast a duel.
#include <cmath>

#include "base/text.hpp"
#include "tools/tune/contest.hpp"
#include "tools/tune/standings.hpp"

namespace openhcoll::tune {
namespace {

constexpr int most_rounds_in_a_duel = 80;

// A watch lasts this long and this many rounds, if it can within its share of the time left.
constexpr double seconds_of_watch = 4;
constexpr int fewest_rounds_of_watch = 24;
constexpr int most_rounds_of_watch = 500;
constexpr double share_of_watch = 0.7;

class Duels {
 public:
  Duels(Standings& standings, Lab& lab)
      : standings_(standings), quest_(standings.quest), lab_(lab) {}

  /// For each proposal that has no proof under the rules as they would now be. False if none.
  bool run() {
    spare_direct_path();
    proposed_ = rules_with_proposals();
    std::vector<Standing*> unproved;
    for (Standing& standing : standings_.bands) {
      if (standing.proof && standing.proof->on_direct_path !=
                                takes_direct_path(standing.band.bytes.least, proposed_)) {
        standing.proof.reset();
      }
      if (!standing.contenders.empty() && !standing.proof) unproved.push_back(&standing);
    }
    if (unproved.empty()) return false;

    if (lab_.now() < quest_.deadline) {
      quest_.tell_progress("confirming " + counted(std::ssize(unproved), "winner"));
    }
    duel(unproved);
    std::erase_if(unproved, [](const Standing* standing) { return !standing->proof; });
    watch(unproved);
    return true;
  }

 private:
  Rules rules_of_proposals() const {
    Rules rules;
    for (const Entry& entry : standings_.proposals()) {
      std::ranges::move(rules_of(entry, quest_.site), std::back_inserter(rules));
    }
    return rules;
  }

  Rules rules_with_proposals() const {
    Rules rules = rules_of_proposals();
    rules.insert(rules.end(), quest_.rules.begin(), quest_.rules.end());
    return rules;
  }

  /// The direct path ends where the first plan does, so a band's speed depends on those below it.
  bool takes_direct_path(std::size_t bytes, const Rules& rules) const {
    const PlanRange first = quest_.site.plans(rules, quest_.kind).front();
    if (!quest_.site.has_direct_path() || !first.plan.flat.algorithm->has_direct_form) return false;
    const std::size_t segment = first.plan.flat.parameters.segment;
    return bytes <= std::min(first.most_bytes, quest_.site.longest_direct_message()) &&
           (segment == 0 || bytes <= segment);
  }

  /// Withdraws the proposals that would take the direct path from sizes that keep their plan,
  /// such as those above the last band.
  void spare_direct_path() {
    const Rules proposed = rules_with_proposals();
    const auto loses_it = [&](std::size_t bytes) {
      return takes_direct_path(bytes, quest_.rules) && !takes_direct_path(bytes, proposed);
    };
    auto& bands = standings_.bands;
    for (auto band = bands.begin(); band != bands.end(); ++band) {
      const auto above = std::next(band);
      const std::size_t last = band->band.bytes.most;
      const bool above_keeps_plan = above == bands.end() || above->contenders.empty();
      if (above_keeps_plan && last < quest_.site.longest_direct_message() && loses_it(last + 1)) {
        std::for_each(bands.begin(), above, std::mem_fn(&Standing::withdraw_all));
      }
    }
  }

  std::vector<Contest> contests_for(const std::vector<Standing*>& bands) const {
    const Rules proposals = rules_of_proposals();
    std::vector<Contest> contests;
    contests.reserve(bands.size());
    for (const Standing* standing : bands) {
      contests.push_back({standing->band.for_proof,
                          {standing->incumbent, standings_.text_for(standing->band)},
                          {{{standing->contenders.front().plan,
                             standings_.text_for(standing->band, proposals)}}}});
      contests.back().has_lone_calls = true;
    }
    return contests;
  }

  Verdict verdict_of(const Contest& contest) const {
    const Challenger& challenger = contest.challengers.front();
    return verdict_after(verdict_on(challenger.by_cell, quest_.least_gain),
                         challenger.in_lone_calls);
  }

  void duel(const std::vector<Standing*>& bands) {
    std::vector<Contest> duels = contests_for(bands);
    const auto review = [&](Contest& one) {
      one.settled = verdict_of(one) != Verdict::open || one.rounds == most_rounds_in_a_duel;
    };
    hold(duels, {fewest_rounds_for_proof, review}, lab_, quest_.site.shape.ranks, quest_.deadline);

    for (std::size_t i = 0; i < duels.size(); ++i) {
      Standing& standing = *bands[i];
      if (!duels[i].settled) {
        standing.was_cut_short = true;
        standing.withdraw_all();
      } else if (verdict_of(duels[i]) == Verdict::gain) {
        standing.proof = {geometric_mean(duels[i].challengers.front().medians()),
                          takes_direct_path(standing.band.bytes.least, proposed_)};
      } else {
        standing.withdraw_first();
      }
    }
  }

  void watch(const std::vector<Standing*>& bands) {
    std::vector<Contest> watches = contests_for(bands);
    const double start = lab_.now();
    const auto review = [&](Contest& one) {
      const bool is_enough =
          one.rounds >= fewest_rounds_of_watch && lab_.now() >= start + seconds_of_watch;
      one.settled =
          is_enough || one.rounds == most_rounds_of_watch || verdict_of(one) == Verdict::no_gain;
    };
    hold(watches, {fewest_rounds_for_proof, review}, lab_, quest_.site.shape.ranks,
         std::lerp(start, quest_.deadline, share_of_watch));

    for (std::size_t i = 0; i < watches.size(); ++i) {
      if (watches[i].rounds != 0 && verdict_of(watches[i]) == Verdict::no_gain)
        bands[i]->withdraw_first();
    }
  }

  Standings& standings_;
  const Quest& quest_;
  Lab& lab_;
  Rules proposed_;
};

}  // namespace

void prove_contenders(Standings& standings, Lab& lab) {
  Duels duels(standings, lab);
  while (duels.run()) {
  }
}

}  // namespace openhcoll::tune
