#include "tools/advise/replay.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "tools/bench/memory.hpp"

namespace openhcoll::advise {
namespace {

using Calls = RecordedRun::Calls;

/// Calls with a smaller share of the run cannot change the prediction.
constexpr double least_share = 2e-4;
constexpr std::size_t most_rows_timed = 64;
/// A longer call is timed at this size, where its time already grows with its bytes.
constexpr std::size_t largest_buffer = 64 * mib;

bench::Cell cell_for(const Calls& calls) {
  const std::size_t blocks = std::max(block_counts(family_of(calls.kind), calls.ranks).larger(), 1);
  return bench::Cell::usual(
      {calls.kind, calls.form},
      std::clamp<std::size_t>(calls.bytes, 1, std::max<std::size_t>(largest_buffer / blocks, 1)));
}

/// Cuts the job into communicators of one shape, which all run at once as a program's would.
class Communicators {
 public:
  explicit Communicators(bench::Job& job) : job_(job) {
    const std::vector firsts = job.allgather_of(job.facts().first_rank_of_my_machine);
    const int rank = job.facts().rank;
    const std::set machines(firsts.begin(), firsts.end());
    machine_ = static_cast<int>(std::distance(machines.begin(), machines.find(firsts[rank])));
    index_ = static_cast<int>(std::count(firsts.begin(), firsts.begin() + rank, firsts[rank]));
  }

  bench::Job& like(const Calls& calls) {
    if (calls.ranks == job_.facts().ranks) return job_;
    std::unique_ptr<bench::Job>& part = parts_[{calls.ranks, calls.nodes}];
    if (part) return *part;
    const int machines = std::min(calls.nodes, job_.facts().machines);
    const int per_machine = (calls.ranks + machines - 1) / machines;
    part = job_.split(index_ / per_machine * job_.facts().machines + machine_ / machines);
    return *part;
  }

 private:
  bench::Job& job_;
  int machine_ = 0;
  int index_ = 0;  // among its ranks
  std::map<std::pair<int, int>, std::unique_ptr<bench::Job>> parts_;
};

void require_none(bench::Job& job, const bench::Problem& problem) {
  const std::optional<int> rank = job.first_rank_with(problem.has_value());
  if (rank)
    throw std::runtime_error(
        problem.value_or("the replay has failed on rank " + std::to_string(*rank)));
}

}  // namespace

std::vector<Replayed> replay(bench::Job& job, const RecordedRun& run, double seconds) {
  std::vector<Replayed> rows;
  rows.reserve(run.calls.size());
  for (const Calls& calls : run.calls) rows.push_back({calls});
  std::ranges::stable_sort(rows, {},
                           [](const Replayed& row) { return -row.calls.working_seconds(); });
  const auto matters = [&](const Replayed& row) {
    return row.calls.working_seconds() >= least_share * run.seconds;
  };
  const std::size_t timed =
      std::min<std::size_t>(std::ranges::count_if(rows, matters), most_rows_timed);

  Communicators communicators(job);
  const bench::Options options{
      .reads_results = true,
      .rounds = 61,
      .seconds_per_cell = seconds / static_cast<double>(std::max<std::size_t>(timed, 1))};
  for (Replayed& row : std::span(rows).first(timed)) {
    bench::Job& part = communicators.like(row.calls);
    const bench::Cell cell = cell_for(row.calls);
    bench::Buffers buffers;
    require_none(job, buffers.allocate({&cell, 1}, part.facts()));
    const bench::Result result = bench::measure(part, cell, options, buffers.memory());
    require_none(job, result.error.empty() ? bench::Problem() : result.error);
    if (result.outcome != bench::Outcome::handled) continue;
    const double scale =
        std::max(static_cast<double>(row.calls.bytes) / static_cast<double>(cell.bytes + 1), 1.0);
    bench::Summary& times = row.times.emplace(result.summary);
    times.host_us *= scale;
    times.ours_us *= scale;
  }
  return rows;
}

}  // namespace openhcoll::advise
