#include "tools/advise/advice.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "tools/plot/page.hpp"

namespace openhcoll::advise {
namespace {

/// A call in a program finds the caches cold, and takes longer than in the replay. Time beyond this
/// factor is taken to be something else, such as page faults or a wait that was not seen.
constexpr double most_times_replay = 4;
constexpr std::size_t most_rows_shown = 12;

double speedup_from(double saved, double seconds) {
  return 1 / std::max(1 - saved / seconds, 0.01);
}

}  // namespace

// Either a call saves as many microseconds as in the replay, or the same share of its time.
Estimate Replayed::saving() const {
  if (!times) return {};
  const double in_replay = calls.count * times->host_us / 1e6;
  const double least = std::min(calls.working_seconds(), in_replay);
  const double most = std::min(calls.working_seconds(), most_times_replay * in_replay);
  const auto saved = [](double seconds, double speedup) { return seconds * (1 - 1 / speedup); };
  const double low = std::min(saved(least, times->speedup_low), saved(most, times->speedup_low));
  // The time in a request's tests may only fill the gaps of other work.
  return {.likely = saved((least + most) / 2, times->speedup),
          .low = calls.form == OPENHCOLL_BLOCKING ? low : std::min(low, 0.0),
          .high = std::max(saved(least, times->speedup_high), saved(most, times->speedup_high))};
}

std::string Replayed::shape() const {
  return counted(calls.ranks, "rank") + " on " + counted(calls.nodes, "node");
}

Advice::Advice(RecordedRun recorded, std::vector<Replayed> replayed, std::string mpi_name)
    : run(std::move(recorded)), rows(std::move(replayed)), mpi(std::move(mpi_name)) {
  std::ranges::stable_sort(rows, {},
                           [](const Replayed& row) { return -std::abs(row.saving().likely); });
  Estimate saved;
  double doubt_from_noise = 0;
  for (const Replayed& row : rows) {
    const Estimate saving = row.saving();
    saved = {saved.likely + saving.likely, saved.low + saving.low, saved.high + saving.high};
    if (row.times && row.times->is_noisy()) doubt_from_noise += saving.high - saving.low;
    collective_share += row.calls.seconds / run.seconds;
    waiting_share += row.calls.waiting_seconds / run.seconds;
  }
  // Threads may be in several calls at once.
  collective_share = std::min(collective_share, 1.0);
  waiting_share = std::min(waiting_share, collective_share);
  speedup = {speedup_from(saved.likely, run.seconds), speedup_from(saved.low, run.seconds),
             speedup_from(saved.high, run.seconds)};
  is_too_noisy = doubt_from_noise > std::max(0.02 * run.seconds, std::abs(saved.likely));
}

std::vector<Advice::ShownRow> Advice::shown_rows() const {
  std::vector<ShownRow> shown;
  for (const Replayed& row : rows) {
    if (!row.times || shown.size() == most_rows_shown) continue;
    const double saving = row.saving().likely;
    shown.push_back(
        {row.name(),
         row.shape(),
         {std::to_string(row.calls.bytes), format_decimal(row.calls.count, 0),
          format_decimal(row.calls.seconds, 3), format_decimal(row.calls.waiting_seconds, 3),
          plot::as_factor(row.times->speedup), format_decimal(saving, 3)},
         saving});
  }
  return shown;
}

}  // namespace openhcoll::advise
