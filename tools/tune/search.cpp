#include "tools/tune/search.hpp"

#include <array>
#include <cmath>

#include "algos/node/direct.hpp"
#include "base/text.hpp"
#include "runtime/selection/tuning_file.hpp"
#include "tools/tune/bands.hpp"
#include "tools/tune/candidates.hpp"
#include "tools/tune/contest.hpp"

namespace openhcoll::tune {
namespace {

// Each stage's share of the time that is left. The duels get the rest.
constexpr std::array heat_shares{0.3, 0.25, 0.2};
constexpr double share_of_final = 0.25;

constexpr std::size_t finalists = 3;
constexpr int rounds_before_halving = 2;
constexpr int rounds_in_a_heat = 9;
constexpr int rounds_in_a_final = 21;
constexpr int most_rounds_in_a_duel = 80;
/// A race cannot tell plans apart that differ by less.
constexpr double a_tie = 1.05;

std::vector<double> medians_of(const Challenger& challenger) {
  std::vector<double> medians;
  for (const Speedups& speedups : challenger.by_cell) medians.push_back(estimate(speedups).median);
  return medians;
}

/// A plan that loses at one size is of no use, whatever it gains at the others.
double score_of(const Challenger& challenger) {
  const std::vector<double> medians = medians_of(challenger);
  const double worst = std::ranges::min(medians);
  return worst < 0.9 ? worst : geometric_mean(medians);
}

/// Noise only ever slows a turn down, so in the first rounds the best of them says the most.
double promise_of(const Challenger& challenger) {
  if (challenger.by_cell.front().size() > rounds_before_halving) return score_of(challenger);
  Challenger at_best;
  for (const Speedups& speedups : challenger.by_cell) {
    at_best.by_cell.push_back({std::ranges::max(speedups)});
  }
  return score_of(at_best);
}

void drop_the_slower_half(Contest& heat) {
  std::ranges::stable_sort(heat.challengers, std::greater(), promise_of);
  if (heat.rounds >= rounds_before_halving && heat.challengers.size() > finalists) {
    heat.challengers.resize(std::max(heat.challengers.size() / 2, finalists));
  }
  heat.settled = heat.rounds == rounds_in_a_heat;
}

void keep_all(Contest& final) {
  std::ranges::stable_sort(final.challengers, std::greater(), score_of);
  final.settled = final.rounds == rounds_in_a_final;
}

bool contains(const std::vector<Plan>& plans, const Plan& plan) {
  return std::ranges::find(plans, plan) != plans.end();
}

std::string text_of(Rules rules) {
  for (Rule& rule : rules) rule.origin.clear();
  return TuningFile{.generic = std::move(rules)}.formatted();
}

struct Contender {
  Plan plan;
  double score;
};

/// How far the search has come in one band.
struct Standing {
  struct Proof {
    double gain;
    bool on_direct_path;
  };

  Band band;
  Plan incumbent;
  std::vector<Plan> tried = {incumbent};
  std::vector<Contender> contenders = {};  // the first is proposed
  std::optional<Proof> proof = {};         // of the first
  bool has_raced = false;
  bool was_cut_short = false;

  void keep_first(std::size_t count) { contenders.resize(std::min(contenders.size(), count)); }
  void withdraw_all() {
    contenders.clear();
    proof.reset();
  }
};

class Search {
 public:
  Search(const Quest& quest, Lab& lab) : quest_(quest), site_(quest.site), lab_(lab) {
    std::ranges::copy_if(quest.rules, std::back_inserter(rules_),
                         [&](const Rule& rule) { return has_a_say(rule); });
    rules_text_ = text_of(rules_);
    for (const Band& band : bands_of(quest.kind, quest.sizes, rules_, site_)) {
      standings_.push_back({band, site_.plan(rules_, quest.kind, band.bytes.least)});
    }
  }

  Findings run() {
    const Stage heat{
        &Search::field_for_heat, {rounds_before_halving, drop_the_slower_half}, finalists};
    for (const double share : heat_shares) race(heat, share);
    race({&Search::field_for_final, {rounds_in_a_heat, keep_all}, Range::no_limit}, share_of_final);
    order_contenders();
    while (run_duels()) {
    }
    return findings();
  }

 private:
  using Plans = std::vector<Plan>;

  struct Stage {
    Plans (Search::*field_for)(std::size_t) const;
    Referee referee;
    std::size_t survivors;
  };

  bool has_a_say(const Rule& rule) const {
    const std::span<const Step> steps = two_level_form_of(quest_.kind).steps;
    const bool is_for_step = site_.has_two_levels() && rule.as_step &&
                             std::ranges::find(steps, rule.kind, &Step::kind) != steps.end();
    return site_.is_served_by(rule) && (rule.kind == quest_.kind || is_for_step);
  }

  Plan built_in_plan(const Standing& standing) const {
    return site_.plan({}, quest_.kind, standing.band.bytes.least);
  }

  void add_neighbours_leaders(Plans& plans, std::size_t index) const {
    for (const std::size_t neighbour : {index - 1, index + 1}) {
      if (neighbour >= standings_.size() || standings_[neighbour].contenders.empty()) continue;
      plans.push_back(standings_[neighbour].contenders.front().plan);
    }
  }

  /// What has not been tried and, if there is any of that, the leaders so far.
  Plans field_for_heat(std::size_t index) const {
    const Standing& standing = standings_[index];
    if (!standing.has_raced) return first_candidates(quest_.kind, standing.band.bytes.least, site_);
    // Reaching all sizes matters more than refining some.
    if (races_ == 1 && !std::ranges::all_of(standings_, &Standing::has_raced)) return {};

    const std::size_t bytes = standing.band.for_proof.back().bytes;
    Plans plans = variations_of(standing.incumbent, quest_.kind, bytes, site_);
    for (const Contender& leader : standing.contenders) {
      // A two-level plan has dozens of variations, so only the best gets them.
      if (leader.plan.composition != nullptr && &leader != standing.contenders.data()) continue;
      std::ranges::move(variations_of(leader.plan, quest_.kind, bytes, site_),
                        std::back_inserter(plans));
    }
    add_neighbours_leaders(plans, index);
    std::erase_if(plans, [&](const Plan& plan) { return contains(standing.tried, plan); });
    if (plans.empty()) return plans;
    for (const Contender& leader : standing.contenders) plans.push_back(leader.plan);
    return plans;
  }

  /// Where a gain is in sight, the leaders meet the plans that would make for simpler rules.
  Plans field_for_final(std::size_t index) const {
    const Standing& standing = standings_[index];
    if (standing.contenders.empty() || standing.contenders[0].score < quest_.least_gain) return {};
    Plans plans{built_in_plan(standing), with_defaults(standing.contenders.front().plan)};
    for (const Contender& leader : standing.contenders) plans.push_back(leader.plan);
    add_neighbours_leaders(plans, index);
    return plans;
  }

  /// Without repetitions, the incumbent, and what no rule can ask for.
  std::vector<Challenger> challengers_from(const Plans& field, const Standing& standing) const {
    std::vector<Challenger> challengers;
    Plans seen{standing.incumbent};
    for (const Plan& plan : field) {
      if (contains(seen, plan)) continue;
      seen.push_back(plan);
      // From 0 bytes, since only a plan that begins there can take the direct path.
      const Rules rules = rules_of({quest_.kind, {0, standing.band.bytes.most}, plan}, site_);
      if (!rules.empty()) challengers.push_back({{plan, text_of(rules)}});
    }
    return challengers;
  }

  void race(const Stage& stage, double share) {
    std::vector<Contest> contests;
    std::vector<std::pair<Standing*, Plans>> entered;
    std::ptrdiff_t plans = 0;
    for (std::size_t index = 0; index < standings_.size(); ++index) {
      Standing& standing = standings_[index];
      const Plans field = (this->*stage.field_for)(index);
      const std::vector<Challenger> challengers = challengers_from(field, standing);
      if (challengers.empty()) continue;
      plans += std::ssize(challengers);
      contests.push_back(
          {standing.band.for_search, {standing.incumbent, rules_text_}, challengers});
      entered.emplace_back(&standing, field);
    }
    ++races_;
    if (contests.empty() || lab_.now() >= quest_.deadline) return;
    quest_.tell_progress("racing " + counted(plans, "plan") + " in " +
                         counted(std::ssize(contests), "band"));
    hold(contests, stage.referee, lab_, site_.shape.ranks,
         std::lerp(lab_.now(), quest_.deadline, share));

    for (std::size_t i = 0; i < contests.size(); ++i) {
      if (contests[i].rounds < stage.referee.fewest_rounds) continue;
      const auto& [standing, field] = entered[i];
      standing->has_raced = true;
      standing->tried.insert(standing->tried.end(), field.begin(), field.end());
      standing->contenders.clear();
      for (const Challenger& one : contests[i].challengers) {
        standing->contenders.push_back({one.setup.plan, score_of(one)});
      }
      standing->keep_first(stage.survivors);
    }
  }

  /// Of the plans that tie for the lead, the least surprising goes first.
  void order_contenders() {
    Plan below;
    for (Standing& standing : standings_) {
      std::vector<Contender>& contenders = standing.contenders;
      std::erase_if(contenders,
                    [&](const Contender& one) { return one.score < quest_.least_gain; });
      const Plan built_in = built_in_plan(standing);
      const double best =
          contenders.empty() ? 0 : std::ranges::max(contenders, {}, &Contender::score).score;
      std::ranges::stable_sort(contenders, std::greater(), [&](const Contender& one) {
        const bool ties = one.score * a_tie >= best;
        return std::tuple(ties && one.plan == built_in, ties && one.plan == below,
                          ties && one.plan == with_defaults(one.plan), one.score);
      });
      standing.keep_first(finalists);
      below = contenders.empty() ? standing.incumbent : contenders.front().plan;
    }
  }

  /// Neighbouring bands with one plan make one entry.
  std::vector<Entry> proposals() const {
    std::vector<Entry> entries;
    std::vector<double> gains;
    for (const Standing& standing : standings_) {
      if (standing.contenders.empty()) continue;
      const Plan& plan = standing.contenders.front().plan;
      const Range bytes = standing.band.bytes;
      if (entries.empty() || entries.back().plan != plan ||
          entries.back().bytes.most + 1 != bytes.least) {
        entries.push_back({quest_.kind, bytes, plan});
        gains.clear();
      }
      if (standing.proof) gains.push_back(standing.proof->gain);
      entries.back().bytes.most = bytes.most;
      entries.back().gain = geometric_mean(gains);
    }
    return entries;
  }

  Rules rules_with_proposals() const {
    Rules rules;
    for (const Entry& entry : proposals()) {
      std::ranges::move(rules_of(entry, site_), std::back_inserter(rules));
    }
    rules.insert(rules.end(), rules_.begin(), rules_.end());
    return rules;
  }

  /// The direct path ends where the first plan does, so a band's speed depends on those below it.
  bool takes_direct_path(const Band& band, const Rules& rules) const {
    const PlanRange first = site_.plans(rules, quest_.kind).front();
    return site_.shape.nodes == 1 && first.plan.flat.algorithm->has_direct_form &&
           band.bytes.least <= std::min(first.most_bytes, node::Direct::longest_message);
  }

  /// Withdraws the proposals that would take the direct path from a band that keeps its plan.
  void spare_direct_path() {
    const Rules proposed = rules_with_proposals();
    for (auto kept = standings_.begin(); kept != standings_.end(); ++kept) {
      if (kept->contenders.empty() && takes_direct_path(kept->band, rules_) &&
          !takes_direct_path(kept->band, proposed)) {
        std::for_each(standings_.begin(), kept, std::mem_fn(&Standing::withdraw_all));
      }
    }
  }

  /// For each proposal that has no proof under the rules as they would now be. False if none.
  bool run_duels() {
    spare_direct_path();
    const Rules proposed = rules_with_proposals();
    const std::string proposed_text = text_of(proposed);
    std::vector<Contest> duels;
    std::vector<Standing*> unproved;
    for (Standing& standing : standings_) {
      const bool is_proved = standing.proof && standing.proof->on_direct_path ==
                                                   takes_direct_path(standing.band, proposed);
      if (standing.contenders.empty() || is_proved) continue;
      duels.push_back({standing.band.for_proof,
                       {standing.incumbent, rules_text_},
                       {{{standing.contenders.front().plan, proposed_text}}}});
      unproved.push_back(&standing);
    }
    if (duels.empty()) return false;

    if (lab_.now() < quest_.deadline) {
      quest_.tell_progress("confirming " + counted(std::ssize(duels), "winner"));
    }
    const auto review = [&](Contest& duel) {
      duel.settled = verdict_of(duel) != Verdict::open || duel.rounds == most_rounds_in_a_duel;
    };
    hold(duels, {fewest_rounds_for_proof, review}, lab_, site_.shape.ranks, quest_.deadline);
    for (std::size_t i = 0; i < duels.size(); ++i) conclude(duels[i], *unproved[i], proposed);
    return true;
  }

  Verdict verdict_of(const Contest& duel) const {
    return verdict_on(duel.challengers.front().by_cell, quest_.least_gain);
  }

  void conclude(const Contest& duel, Standing& standing, const Rules& proposed) const {
    standing.proof.reset();
    if (!duel.settled) {
      standing.was_cut_short = true;
      standing.withdraw_all();
    } else if (verdict_of(duel) == Verdict::gain) {
      standing.proof = {geometric_mean(medians_of(duel.challengers.front())),
                        takes_direct_path(standing.band, proposed)};
    } else {
      standing.contenders.erase(standing.contenders.begin());
    }
  }

  Findings findings() const {
    Findings found{proposals(), static_cast<int>(standings_.size())};
    std::vector<double> gains;
    for (const Standing& standing : standings_) {
      gains.push_back(standing.proof ? standing.proof->gain : 1);
      found.best_gain = std::max(found.best_gain, gains.back());
      if (standing.proof) ++found.changed_bands;
      if (!standing.has_raced || standing.was_cut_short) ++found.unfinished_bands;
    }
    found.mean_gain = geometric_mean(gains);
    return found;
  }

  const Quest& quest_;
  const Site& site_;
  Lab& lab_;
  Rules rules_;  // those of the quest that have a say, since each turn sends and reads them
  std::string rules_text_;
  std::vector<Standing> standings_;
  int races_ = 0;
};

}  // namespace

Findings search(const Quest& quest, Lab& lab) { return Search(quest, lab).run(); }

}  // namespace openhcoll::tune
