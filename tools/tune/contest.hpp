// Challengers against the plan in force. They all take a turn in each round, and only times of one
// round are compared, so a machine that drifts treats them alike.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "tools/tune/evidence.hpp"
#include "tools/tune/lab.hpp"

namespace openhcoll::tune {

struct Challenger {
  Setup setup;
  std::vector<Speedups> by_cell = {};
  Speedups in_lone_calls = {};

  std::vector<double> medians() const;
};

struct Contest {
  std::vector<bench::Cell> cells;
  Setup incumbent;
  std::vector<Challenger> challengers;
  bool has_lone_calls = false;  // at the middle cell, besides the batches
  int rounds = 0;
  bool settled = false;
};

struct Referee {
  int fewest_rounds;                     // with fewer, a contest has been in vain
  std::function<void(Contest&)> review;  // after each round: drops challengers, or settles it
};

/// Plays until all are settled, or the lab's clock shows `deadline`. The contests take turns, so
/// each one's rounds are spread over the whole time. If that is short, the first ones get it,
/// and play on into `overtime` until one of them has had its fewest rounds.
void hold(std::span<Contest> contests, const Referee& referee, Lab& lab, int ranks, double deadline,
          double overtime = 0);

}  // namespace openhcoll::tune
