#include "tools/bench/measure.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>
#include <thread>
#include <utility>
#include <vector>

#include "tools/bench/workload.hpp"

namespace openhcoll::bench {
namespace {

using Clock = std::chrono::steady_clock;

/// Long enough to hide the skew between the ranks' starts.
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

/// Returns the seconds that it really took.
double pause_for(OverlapMode overlap_mode, double seconds) {
  const Clock::time_point start = Clock::now();
  if (overlap_mode == OverlapMode::asleep)
    std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
  double passed = 0;
  while (passed < seconds) passed = seconds_since(start);
  return passed;
}

/// Every decision uses values reduced over all ranks, so that they all make the same calls.
class Measurement {
 public:
  Measurement(Job& job, const Cell& cell, Bytes memory)
      : job_(job), workload_(cell, job.facts().rank, job.facts().ranks, memory), result_{cell} {}

  Result run(const Options& options) {
    if (options.overlap && result_.cell.collective.form != OPENHCOLL_BLOCKING) {
      result_.has_overlap = true;
      overlap_mode_ = *options.overlap;
      prctl(PR_SET_TIMERSLACK, 1UL);  // an overlong sleep would inflate the overlap
    }
    late_seconds_ = options.late_us / 1e6;
    result_.has_late_rank = options.late_us > 0;
    reads_results_ = options.reads_results;
    run_round();  // not counted: it opens connections and touches pages
    all_handled_ = true;

    std::vector<RoundTimes> rounds;
    while (result_.outcome != Outcome::wrong && std::ssize(rounds) < options.rounds) {
      const RoundTimes round = run_round();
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
  bool lengthen_short_batch(const RoundTimes& round) {
    const int wanted =
        batch_length_for(result_.cell, job_.facts().ranks,
                         std::max({round.ours_us, round.host_us, late_seconds_ * 1e6}));
    if (wanted < 2 * batch_) return false;
    batch_ = wanted;
    return true;
  }

  RoundTimes run_round() {
    // The root changes every other round, so that it is independent of the order of the two sides.
    const std::span<const CallArguments> calls = workload_.arrange(batch_, (rounds_run_ + 1) / 2);
    RoundTimes round;
    const bool ours_first = rounds_run_++ % 2 == 0;
    time_batch(ours_first ? Implementation::ours : Implementation::host, calls, round);
    time_batch(ours_first ? Implementation::host : Implementation::ours, calls, round);
    return round;
  }

  void time_batch(Implementation implementation, std::span<const CallArguments> calls,
                  RoundTimes& round) {
    handled_before_ = job_.handled_calls();
    job_.prepare(result_.cell, implementation, calls);
    // Persistent requests are made to be reused, so their first start is not the one to time.
    if (result_.cell.collective.form == OPENHCOLL_PERSISTENT) run_and_check(implementation);
    const double seconds = run_and_check(implementation);
    (implementation == Implementation::ours ? round.ours_us : round.host_us) =
        seconds * 1e6 / batch_;
    (implementation == Implementation::ours ? round.ours_late_us : round.host_late_us) =
        late_ranks_seconds_ * 1e6 / batch_;
    if (result_.has_overlap) {
      const double saved = 1 - run_and_check(implementation, seconds / batch_) / seconds;
      (implementation == Implementation::ours ? round.ours_overlap : round.host_overlap) =
          std::max(saved, 0.0);
    }
    job_.release();
    if (implementation == Implementation::ours && !batch_was_handled()) all_handled_ = false;
  }

  bool batch_was_handled() const {
    return std::cmp_greater_equal(job_.handled_calls() - handled_before_, batch_);
  }

  /// The slowest rank's seconds, leaving out its `pause` in each call.
  double run_and_check(Implementation implementation, double pause = 0) {
    double paused = 0;
    CallHooks hooks;
    if (pause > 0) hooks.before_wait = [&] { paused += pause_for(overlap_mode_, pause); };
    if (reads_results_) hooks.after_call = [&](auto& call) { workload_.read_result(call); };
    workload_.refill();
    const double seconds =
        result_.has_late_rank ? time_with_late_rank(hooks) : time_together(hooks, paused);
    if (result_.outcome != Outcome::wrong) check(implementation);
    return seconds;
  }

  double time_together(const CallHooks& hooks, const double& paused) {
    job_.synchronise();
    const Clock::time_point start = Clock::now();
    job_.run(hooks);
    // This also keeps a fast rank's checking from disturbing a rank that is still being timed.
    return job_.largest(seconds_since(start) - paused);
  }

  /// Each rank is timed from its own arrival, so one that need not wait lowers the mean.
  double time_with_late_rank(const CallHooks& hooks) {
    const JobFacts& facts = job_.facts();
    Clock::time_point arrival;
    double own = 0;
    const auto arrive = [&] {
      job_.synchronise();
      if (facts.rank == facts.ranks - 1) pause_for(OverlapMode::busy, late_seconds_);
      arrival = Clock::now();
    };
    const auto leave = [&](const CallArguments& call) {
      if (hooks.after_call) hooks.after_call(call);
      own += seconds_since(arrival);
    };
    job_.run({.before_call = arrive, .after_call = leave});
    const std::vector<double> all = job_.allgather_of(own);
    late_ranks_seconds_ = all.back();
    return std::reduce(all.begin(), all.end()) / facts.ranks;
  }

  void check(Implementation implementation) {
    const std::optional<std::string> wrong_element = workload_.find_wrong_element();
    const std::optional<int> first_wrong_rank = job_.first_rank_with(wrong_element.has_value());
    if (!first_wrong_rank) return;
    result_.outcome = Outcome::wrong;
    if (wrong_element && *first_wrong_rank == job_.facts().rank) {
      result_.error = "wrong result from " + result_.cell.description() + " on rank " +
                      std::to_string(*first_wrong_rank) + ", on " + describe(implementation) +
                      ": " + *wrong_element;
    }
  }

  const char* describe(Implementation implementation) const {
    if (implementation == Implementation::host) return "the host's side";
    return batch_was_handled() ? "our side (MPI_)" : "our side (MPI_, left to the host)";
  }

  Job& job_;
  Workload workload_;
  Result result_;
  Clock::time_point start_ = Clock::now();
  OverlapMode overlap_mode_ = OverlapMode::asleep;
  double late_seconds_ = 0;
  double late_ranks_seconds_ = 0;  // in the last batch
  bool reads_results_ = false;
  int batch_ = 1;
  int rounds_run_ = 0;
  std::uint64_t handled_before_ = 0;  // the runtime's count before the current batch
  bool all_handled_ = true;
};

}  // namespace

int batch_length_for(const Cell& cell, int ranks, double call_us) {
  const std::size_t that_fit = batch_memory / Workload::bytes_per_call(cell, ranks);
  const auto most = static_cast<double>(std::min(that_fit, most_calls_per_batch));
  return std::max(static_cast<int>(std::min(wanted_batch_us / call_us, most)), 1);
}

Summary summarise(std::span<const RoundTimes> rounds) {
  const auto each = [&](auto figure) {
    std::vector<double> values;
    for (const RoundTimes& round : rounds) values.push_back(std::invoke(figure, round));
    return values;
  };
  // Both times of a round are taken under the same noise, so ratios are formed per round.
  const auto ratios = each([](const RoundTimes& round) { return round.host_us / round.ours_us; });
  return {.ours_us = quantile(each(&RoundTimes::ours_us), 0.5),
          .host_us = quantile(each(&RoundTimes::host_us), 0.5),
          .speedup = quantile(ratios, 0.5),
          .speedup_low = quantile(ratios, 0.25),
          .speedup_high = quantile(ratios, 0.75),
          .ours_overlap = quantile(each(&RoundTimes::ours_overlap), 0.5),
          .host_overlap = quantile(each(&RoundTimes::host_overlap), 0.5),
          .ours_late_us = quantile(each(&RoundTimes::ours_late_us), 0.5),
          .host_late_us = quantile(each(&RoundTimes::host_late_us), 0.5)};
}

Result measure(Job& job, const Cell& cell, const Options& options, Bytes memory) {
  return Measurement(job, cell, memory).run(options);
}

}  // namespace openhcoll::bench
