// The advice as text and as JSON.
#include "tools/bench/report.hpp"

#include <iomanip>
#include <sstream>

#include "base/json_sum.hpp"
#include "base/text.hpp"
#include "tools/advise/advice.hpp"
#include "tools/plot/page.hpp"

namespace openhcoll::advise {
namespace {

using bench::percent;
using plot::as_factor;

}  // namespace

std::string Advice::title() const {
  return printable(run.program) + ": " + format_decimal(run.seconds, 1) + " s with " +
         counted(run.ranks, "rank") + " on " + counted(run.nodes, "node") + ", under " + mpi;
}

std::string Advice::shares() const {
  return "Collectives take " + percent(collective_share) + " of the run. " +
         percent(waiting_share) +
         " of the run is waiting for late ranks, which no library can remove.";
}

std::string Advice::verdict() const {
  const std::string range = as_factor(speedup.low) + " to " + as_factor(speedup.high);
  if (is_too_noisy)
    return "The machine is too noisy to tell: the speed-up could be anything from " + range + '.';
  if (speedup.low > 0.99 && speedup.high < 1.01)
    return "OpenHcoll would change the time of this run by under 1%.";
  return "With OpenHcoll this run would be about " + as_factor(speedup.likely) + " as fast (" +
         range + ").";
}

std::vector<std::string> Advice::caveats() const {
  double not_plain = 0;
  bool has_nonblocking = false;
  for (const Replayed& row : rows) {
    if (!row.calls.is_plain) not_plain += row.calls.working_seconds() / run.seconds;
    has_nonblocking |= row.calls.form != OPENHCOLL_BLOCKING && row.times;
  }
  std::vector<std::string> lines;
  if (is_too_noisy)
    lines.emplace_back("Try again with a core for each rank, and with nothing else running.");
  if (not_plain >= 0.01) {
    lines.push_back(percent(not_plain) +
                    " of the run is calls with gaps in their data, a user's op or two groups. They "
                    "were replayed without those.");
  }
  if (has_nonblocking)
    lines.emplace_back(
        "Nonblocking and persistent calls may be hidden behind other work, which widens the "
        "range.");
  return lines;
}

std::string Advice::as_text() const {
  std::ostringstream text;
  text << title() << "\n\n" << shares() << '\n' << verdict() << '\n';
  for (const std::string& line : caveats()) text << line << '\n';
  const auto line = [&](const std::string& name, const std::string& shape,
                        const std::vector<std::string>& figures) {
    text << std::left << std::setw(22) << name << std::setw(23) << shape << std::right;
    for (const std::string& figure : figures) text << std::setw(10) << figure;
    text << '\n';
  };
  const std::vector shown = shown_rows();
  if (shown.empty()) return text.str();
  text << '\n';
  line("Calls that gain most", "Communicator",
       {"Bytes", "Calls", "Seconds", "Waiting", "Speed-up", "Saves s"});
  for (const ShownRow& row : shown) line(row.name, row.shape, row.figures);
  return text.str();
}

std::string Advice::as_json() const {
  using Json = nlohmann::ordered_json;
  Json calls = Json::array();
  for (const Replayed& row : rows) {
    calls.push_back({{"collective", row.name()},
                     {"ranks", row.calls.ranks},
                     {"nodes", row.calls.nodes},
                     {"bytes", row.calls.bytes},
                     {"calls", row.calls.count},
                     {"seconds", row.calls.seconds},
                     {"waiting_seconds", row.calls.waiting_seconds},
                     {"host_us", row.times ? Json(row.times->host_us) : Json()},
                     {"speedup", row.times ? Json(row.times->speedup) : Json()},
                     {"saved_seconds", row.saving().likely}});
  }
  return as_file_text(Json{{"format_version", 1},
                           {"program", run.program},
                           {"mpi", mpi},
                           {"seconds", run.seconds},
                           {"collective_share", collective_share},
                           {"waiting_share", waiting_share},
                           {"speedup", speedup.likely},
                           {"speedup_low", speedup.low},
                           {"speedup_high", speedup.high},
                           {"too_noisy", is_too_noisy},
                           {"calls", calls}});
}

}  // namespace openhcoll::advise
