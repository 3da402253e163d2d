// In each band the candidates race in heats, each of which varies the leaders of the one before,
// and then in a final.
#include <array>
#include <cmath>
#include <utility>

#include "base/text.hpp"
#include "tools/tune/candidates.hpp"
#include "tools/tune/contest.hpp"
#include "tools/tune/standings.hpp"

namespace openhcoll::tune {
namespace {

// Each stage's share of the time that is left. The duels get the rest.
constexpr std::array heat_shares{0.3, 0.25, 0.2};
constexpr double share_of_final = 0.25;

constexpr std::size_t finalists = 3;
constexpr int rounds_before_halving = 2;
constexpr int rounds_in_a_heat = 9;
constexpr int rounds_in_a_final = 21;
/// A race cannot tell plans apart that differ by less.
constexpr double a_tie = 1.05;

/// A plan that loses at one size is of no use, whatever it gains at the others.
double score_of(const Challenger& challenger) {
  const std::vector<double> medians = challenger.medians();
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
  std::ranges::sort(heat.challengers, std::greater(), promise_of);
  if (heat.rounds >= rounds_before_halving && heat.challengers.size() > finalists) {
    heat.challengers.resize(std::max(heat.challengers.size() / 2, finalists));
  }
  heat.settled = heat.rounds == rounds_in_a_heat;
}

void keep_all(Contest& final) {
  std::ranges::sort(final.challengers, std::greater(), score_of);
  final.settled = final.rounds == rounds_in_a_final;
}

bool contains(const std::vector<Plan>& plans, const Plan& plan) {
  return std::ranges::find(plans, plan) != plans.end();
}

class Races {
 public:
  Races(Standings& standings, Lab& lab)
      : quest_(standings.quest), lab_(lab), standings_(standings.bands), all_(standings) {}

  void run() {
    const Stage heat{
        &Races::field_for_heat, {rounds_before_halving, drop_the_slower_half}, finalists};
    for (const double share : heat_shares) race(heat, share);
    race({&Races::field_for_final, {rounds_in_a_heat, keep_all}, Range::no_limit}, share_of_final);
    order_contenders();
  }

 private:
  using Plans = std::vector<Plan>;

  struct Stage {
    Plans (Races::*field_for)(std::size_t) const;
    Referee referee;
    std::size_t survivors;
  };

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
      if (!rules.empty()) challengers.push_back({{plan, all_.text_for(standing.band, rules)}});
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
      contests.push_back({standing.band.for_search,
                          {standing.incumbent, all_.text_for(standing.band)},
                          challengers});
      entered.emplace_back(&standing, field);
    }
    ++races_;
    if (contests.empty() || lab_.now() >= quest_.deadline) return;
    quest_.tell_progress("racing " + counted(plans, "plan") + " in " +
                         counted(std::ssize(contests), "band"));
    hold(contests, stage.referee, lab_, site_.shape.ranks,
         std::lerp(lab_.now(), quest_.deadline, share), races_ == 1 ? quest_.deadline : 0);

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

  /// Spells each contender as the first of `usual` that acts like it. Only bands with the very same
  /// plan make one rule, and share the direct path.
  void respell(Standing& standing, const Plans& usual) const {
    const std::size_t bytes = standing.band.for_proof.back().bytes;
    const auto effect = [&](const Plan& plan) {
      return in_effect(plan, quest_.kind, bytes, site_);
    };
    Plans seen{standing.incumbent};
    for (Contender one : std::exchange(standing.contenders, {})) {
      const auto alike = std::ranges::find(usual, effect(one.plan), effect);
      if (alike != usual.end() && *alike != standing.incumbent) one.plan = *alike;
      if (contains(seen, one.plan)) continue;
      seen.push_back(one.plan);
      standing.contenders.push_back(one);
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
      respell(standing, {below, built_in});
      const double best =
          contenders.empty() ? 0 : std::ranges::max(contenders, {}, &Contender::score).score;
      std::ranges::sort(contenders, std::greater(), [&](const Contender& one) {
        const bool ties = one.score * a_tie >= best;
        return std::tuple(ties && one.plan == built_in, ties && one.plan == below,
                          ties && one.plan == with_defaults(one.plan), one.score);
      });
      standing.keep_first(finalists);
      below = contenders.empty() ? standing.incumbent : contenders.front().plan;
    }
  }

  const Quest& quest_;
  const Site& site_ = quest_.site;
  Lab& lab_;
  std::vector<Standing>& standings_;
  const Standings& all_;
  int races_ = 0;
};

}  // namespace

void find_contenders(Standings& standings, Lab& lab) { Races(standings, lab).run(); }

}  // namespace openhcoll::tune
