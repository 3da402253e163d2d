#include "tools/bench/measure.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>
#include <vector>

#include "tools/bench/workload.hpp"

namespace openhcoll::bench {
namespace {

using Clock = std::chrono::steady_clock;

/// Long enough that it does not matter when exactly each rank started.
constexpr double wanted_batch_us = 1000;
constexpr std::size_t most_calls_per_batch = 512;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return std::lerp(values[below], values[above], position - static_cast<double>(below));
}

/// Every decision is made from values that the ranks have agreed on, so they all take it alike.
class Measurement {
 public:
  Measurement(Job& job, const Cell& cell, Bytes memory)
      : job_(job), workload_(cell, job.facts().rank, job.facts().ranks, memory), result_{cell} {}

  Result run(const Options& options) {
    run_round();  // not counted: it opens connections and touches pages
    all_handled_ = true;

    std::vector<Round> rounds;
    while (result_.outcome != Outcome::wrong && std::ssize(rounds) < options.rounds) {
      const Round round = run_round();
      const bool time_is_up = job_.largest(seconds_since(start_)) >= options.seconds_per_cell;
      if (!time_is_up && lengthen_short_batch(round)) {
        rounds.clear();
        continue;
      }
      rounds.push_back(round);
      if (time_is_up) break;
    }
    if (result_.outcome == Outcome::wrong) return result_;

    if (job_.first_rank_with(!all_handled_)) result_.outcome = Outcome::left_to_host;
    result_.summary = summarise(rounds);
    result_.rounds = static_cast<int>(rounds.size());
    result_.calls_per_round = batch_;
    return result_;
  }

 private:
  bool lengthen_short_batch(const Round& round) {
    const std::size_t each = Workload::bytes_per_call(result_.cell, job_.facts().ranks);
    const auto most = static_cast<double>(std::min(batch_memory / each, most_calls_per_batch));
    const double wanted = std::min(wanted_batch_us / std::max(round.ours_us, round.host_us), most);
    if (wanted < 2 * batch_) return false;
    batch_ = static_cast<int>(wanted);
    return true;
  }

  Round run_round() {
    // The root moves on every other round, so that it is not tied to who goes first.
    const std::span<const CallArguments> calls = workload_.arrange(batch_, (rounds_run_ + 1) / 2);
    Round round;
    if (rounds_run_++ % 2 == 0) {
      round.ours_us = time_side(Side::ours, calls);
      round.host_us = time_side(Side::host, calls);
    } else {
      round.host_us = time_side(Side::host, calls);
      round.ours_us = time_side(Side::ours, calls);
    }
    return round;
  }

  double time_side(Side side, std::span<const CallArguments> calls) {
    handled_before_ = job_.handled_calls();
    job_.prepare(result_.cell, side, calls);
    // Persistent requests are made to be reused, so their first start is not the one to time.
    if (result_.cell.collective.form == OPENHCOLL_PERSISTENT) run_and_check(side);
    const double seconds = run_and_check(side);
    job_.release();
    if (side == Side::ours && !batch_was_handled()) all_handled_ = false;
    return seconds * 1e6 / batch_;
  }

  bool batch_was_handled() const {
    return std::cmp_greater_equal(job_.handled_calls() - handled_before_, batch_);
  }

  double run_and_check(Side side) {
    workload_.refill();
    job_.synchronise();
    const Clock::time_point start = Clock::now();
    job_.run();
    // This also keeps a fast rank's checking from disturbing a rank that is still being timed.
    const double seconds = job_.largest(seconds_since(start));
    if (result_.outcome != Outcome::wrong) check(side);
    return seconds;
  }

  void check(Side side) {
    const std::optional<std::string> mistake = workload_.find_mistake();
    const std::optional<int> witness = job_.first_rank_with(mistake.has_value());
    if (!witness) return;
    result_.outcome = Outcome::wrong;
    if (mistake && *witness == job_.facts().rank) {
      result_.mistake = "wrong result from " + result_.cell.description() + " on rank " +
                        std::to_string(*witness) + ", on " + describe(side) + ": " + *mistake;
    }
  }

  const char* describe(Side side) const {
    if (side == Side::host) return "the host's side";
    return batch_was_handled() ? "our side (MPI_)" : "our side (MPI_, left to the host)";
  }

  Job& job_;
  Workload workload_;
  Result result_;
  Clock::time_point start_ = Clock::now();
  int batch_ = 1;
  int rounds_run_ = 0;
  std::uint64_t handled_before_ = 0;  // the runtime's count before the current batch
  bool all_handled_ = true;
};

}  // namespace

Summary summarise(std::span<const Round> rounds) {
  std::vector<double> ours;
  std::vector<double> host;
  std::vector<double> ratios;  // within a round, both sides meet the same noise
  for (const Round& round : rounds) {
    ours.push_back(round.ours_us);
    host.push_back(round.host_us);
    ratios.push_back(round.host_us / round.ours_us);
  }
  return {.ours_us = quantile(ours, 0.5),
          .host_us = quantile(host, 0.5),
          .speedup = quantile(ratios, 0.5),
          .speedup_low = quantile(ratios, 0.25),
          .speedup_high = quantile(ratios, 0.75)};
}

Result measure(Job& job, const Cell& cell, const Options& options, Bytes memory) {
  return Measurement(job, cell, memory).run(options);
}

}  // namespace openhcoll::bench
