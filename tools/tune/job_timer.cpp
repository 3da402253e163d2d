#include "tools/tune/job_timer.hpp"

#include <ostream>
#include <utility>

#include "runtime/config/rules/notation.hpp"
#include "tools/bench/workload.hpp"
#include "tools/common/running.h"

namespace openhcoll::tune {
namespace {

/// Shorter than the benchmark's, or generating the input would take most of the time.
constexpr std::size_t period_elements = 61;

}  // namespace

double JobTimer::now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

double JobTimer::time(const Setup& setup, const Batch& batch) {
  Command command{batch, setup.rules.size()};
  std::string rules = setup.rules;
  send(command, rules);
  double seconds = 0;
  const Outcome outcome = run_batch(batch, rules, seconds);
  if (outcome == Outcome::wrong) throw WrongResult(describe(setup.plan));
  if (outcome == Outcome::left_to_host && !setup.plan.is_for_host()) throw LeftToHost();
  constexpr double one_tick = 1e-9;
  return std::max(seconds, one_tick) / batch.calls;
}

void JobTimer::stop_workers() {
  Command command;
  std::string no_rules;
  send(command, no_rules);
}

void JobTimer::serve() {
  for (;;) {
    Command command;
    std::string rules;
    send(command, rules);
    if (rules.empty()) return;
    double seconds = 0;
    run_batch(command.batch, rules, seconds);
  }
}

void JobTimer::send(Command& command, std::string& rules) {
  job_.broadcast(std::as_writable_bytes(std::span(&command, 1)));
  rules.resize(command.rules_bytes);
  job_.broadcast(std::as_writable_bytes(std::span(rules)));
}

JobTimer::Outcome JobTimer::run_batch(const Batch& batch, const std::string& rules,
                                      double& seconds) {
  const int rank = job_.facts().rank;
  if (!running_replace_rules(rules.c_str()))
    throw std::logic_error("the runtime refused the rules: " + rules);
  bench::Workload workload(batch.cell, rank, job_.facts().ranks, memory_,
                           {period_elements, ++batches_});
  const int calls_in_batch = batch.isolated_calls ? 1 : batch.calls;
  std::span<const bench::CallArguments> calls = workload.arrange(calls_in_batch, batch.first_root);

  // Warm-up: the first call under new rules selects the plans and may open connections, which a
  // short call does as well as a long one. Ranks that share cores need a whole batch to reach a
  // steady state.
  bench::Cell warm_up = batch.cell;
  if (calls.size() == 1) warm_up.bytes = std::min(warm_up.bytes, 64 * kib);
  job_.prepare(warm_up, bench::Implementation::ours,
               job_.facts().ranks_share_cores ? calls : calls.first(1));
  job_.run({});

  const std::uint64_t handled_before = job_.handled_calls();
  double own_seconds = 0;
  std::optional<std::string> wrong_element;
  for (int made = 0; made < batch.calls; made += calls_in_batch) {
    calls = workload.arrange(calls_in_batch, batch.first_root + made);
    job_.prepare(batch.cell, bench::Implementation::ours, calls);
    workload.refill();
    job_.synchronise();
    const double start = now();
    job_.run({});
    own_seconds += now() - start;
    job_.synchronise();  // or a rank that checks could take the core of one that is being timed
    if (!wrong_element) wrong_element = workload.find_wrong_element();
  }
  seconds = job_.largest(own_seconds);

  if (const std::optional<int> first_wrong_rank = job_.first_rank_with(wrong_element.has_value())) {
    if (wrong_element && *first_wrong_rank == rank) {
      errors_ << "hcoll-tune: wrong result from " + batch.cell.description() + " on rank " +
                     std::to_string(rank) + ": " + *wrong_element + '\n';
    }
    return Outcome::wrong;
  }
  const bool all_taken = std::cmp_equal(job_.handled_calls() - handled_before, batch.calls);
  return all_taken ? Outcome::fine : Outcome::left_to_host;
}

}  // namespace openhcoll::tune
