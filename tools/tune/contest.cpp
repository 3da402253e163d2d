#include "tools/tune/contest.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include "tools/bench/measure.hpp"

namespace openhcoll::tune {
namespace {

constexpr int most_lone_calls = 16;

/// Plays one contest's rounds, and knows what they cost.
class Court {
 public:
  Court(Contest& contest, Lab& lab, int ranks) : contest_(&contest), lab_(&lab), ranks_(ranks) {
    for (Challenger& one : contest.challengers) one.by_cell.resize(contest.cells.size());
  }

  Contest& contest() const { return *contest_; }
  double round_seconds() const { return round_seconds_; }
  double seconds_after_next_round() const { return spent_ + round_seconds_; }

  /// False if the deadline has cut it short, and it does not count.
  bool play_round(double deadline, std::mt19937& random) {
    const double start = lab_->now();
    std::vector<std::vector<double>> times_by_cell;
    for (std::size_t cell = 0; cell < contest_->cells.size(); ++cell) {
      if (lab_->now() >= deadline) return false;
      if (contest_->rounds == 0) calls_.push_back(first_batch_length(contest_->cells[cell]));
      times_by_cell.push_back(time_everyone(batch_of(cell), deadline, random));
      if (times_by_cell.back().empty()) return false;
    }
    if (contest_->has_lone_calls && !play_lone_calls(deadline, random)) return false;
    for (std::size_t cell = 0; cell < times_by_cell.size(); ++cell) {
      record(cell, times_by_cell[cell]);
    }
    ++contest_->rounds;
    round_seconds_ = lab_->now() - start;
    spent_ += round_seconds_;
    return true;
  }

 private:
  int batch_length(const bench::Cell& cell, double seconds_per_call) const {
    return bench::batch_length_for(cell, ranks_, seconds_per_call * 1e6);
  }

  int first_batch_length(const bench::Cell& cell) {
    return batch_length(cell, lab_->time(contest_->incumbent, {cell}));
  }

  Turn batch_of(std::size_t cell) const {
    return {contest_->cells[cell], calls_[cell], contest_->rounds % ranks_};
  }

  bool play_lone_calls(double deadline, std::mt19937& random) {
    Turn turn = batch_of(contest_->cells.size() / 2);
    turn.calls = std::min(turn.calls, most_lone_calls);
    turn.lone_calls = true;
    const std::vector<double> times = time_everyone(turn, deadline, random);
    for (std::size_t i = 0; i + 1 < times.size(); ++i) {
      contest_->challengers[i].in_lone_calls.push_back(times.back() / times[i]);
    }
    return !times.empty();
  }

  /// The challengers' times and then the incumbent's; none after the deadline.
  std::vector<double> time_everyone(const Turn& turn, double deadline, std::mt19937& random) {
    const std::vector<Challenger>& challengers = contest_->challengers;
    std::vector<std::size_t> order(challengers.size() + 1);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);

    std::vector<double> times(order.size());
    for (const std::size_t i : order) {
      if (lab_->now() >= deadline) return {};
      times[i] =
          lab_->time(i < challengers.size() ? challengers[i].setup : contest_->incumbent, turn);
    }
    return times;
  }

  void record(std::size_t cell, const std::vector<double>& times) {
    for (std::size_t i = 0; i < contest_->challengers.size(); ++i) {
      contest_->challengers[i].by_cell[cell].push_back(times.back() / times[i]);
    }
    calls_[cell] = batch_length(contest_->cells[cell], estimate(times).median);
  }

  Contest* contest_;
  Lab* lab_;
  int ranks_;
  std::vector<int> calls_;  // in a turn, by cell
  double round_seconds_ = 0;
  double spent_ = 0;
};

/// Of the first contests, as many as the time can see through, the one that has had the least.
Court* next_to_play(std::span<Court> courts, int fewest_rounds, double seconds_left) {
  constexpr int spare_rounds = 2;
  Court* next = nullptr;
  double owed = 0;
  double round_seconds = 0;
  for (Court& court : courts) {
    const Contest& contest = court.contest();
    // One that has not begun is taken to have twice the size of the one before it.
    round_seconds = contest.rounds == 0 ? 2 * round_seconds : court.round_seconds();
    if (contest.settled) continue;
    owed += round_seconds * std::max(fewest_rounds + spare_rounds - contest.rounds, 1);
    if (next != nullptr && owed > seconds_left) break;
    if (contest.rounds == 0) return &court;
    if (next == nullptr || court.seconds_after_next_round() < next->seconds_after_next_round()) {
      next = &court;
    }
  }
  return next;
}

}  // namespace

std::vector<double> Challenger::medians() const {
  std::vector<double> each;
  each.reserve(by_cell.size());
  for (const Speedups& speedups : by_cell) each.push_back(estimate(speedups).median);
  return each;
}

void hold(std::span<Contest> contests, const Referee& referee, Lab& lab, int ranks, double deadline,
          double overtime) {
  std::vector<Court> courts;
  for (Contest& contest : contests) courts.emplace_back(contest, lab, ranks);
  std::mt19937 random;
  while (Court* court = next_to_play(courts, referee.fewest_rounds, deadline - lab.now())) {
    if (!court->play_round(std::max(deadline, overtime), random)) return;
    if (court->contest().rounds >= referee.fewest_rounds) overtime = 0;
    referee.review(court->contest());
  }
}

}  // namespace openhcoll::tune
