// The advice as one HTML page.
#include "tools/plot/page.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.hpp"
#include "tools/advise/advice.hpp"
#include "tools/plot/plot.hpp"

namespace openhcoll::advise {
namespace {

using namespace plot;

std::string piece_of_bar(const std::string& style, double share) {
  return element("span", "",
                 "class=\"" + style +
                     "\" style=\"width:" + format_decimal(100 * std::max(share, 0.0), 2) + "%\"");
}

std::string bar(const std::string& pieces) { return element("div", pieces, "class=\"bar\""); }

std::string key(const std::string& style, const std::string& meaning) {
  return element("span", "", "class=\"key " + style + '"') + meaning + " &nbsp; ";
}

/// The two bars have one scale, on which the longer fills the width.
std::string plot_of_run(const Advice& advice) {
  const double length = 1 / advice.speedup.likely;
  const double scale = 1 / std::max(length, 1.0);
  const double unchanged = 1 - advice.collective_share + advice.waiting_share;
  const auto row = [&](const std::string& label, const std::string& style, double share) {
    return element("div", label + ", " + rounded(share * advice.run.seconds) + " s") +
           bar(piece_of_bar("rest", (1 - advice.collective_share) * scale) +
               piece_of_bar("waiting", advice.waiting_share * scale) +
               piece_of_bar(style, (share - unchanged) * scale));
  };
  return element("h2", "Where the time goes") + element("p", escaped(advice.shares())) +
         element("div", row("As recorded", "host", 1) + row("Predicted", "ours", length),
                 "class=\"run\"") +
         note(key("rest", "Everything else") + key("waiting", "Waiting for late ranks") +
              key("host", "The MPI's collectives") + key("ours", "OpenHcoll's"));
}

std::string table_of_calls(const Advice& advice) {
  std::string head;
  for (const char* title : {"Collective", "Communicator", "Bytes", "Calls", "Seconds", "Waiting, s",
                            "Speed-up", "Saves, s", ""})
    head += element("th", title);
  std::string rows;
  for (const auto& [name, shape, figures, saving] : advice.shown_rows()) {
    const double largest = std::max(std::abs(advice.rows.front().saving().likely), 1e-12);
    std::string cells = element("td", name) + element("td", shape);
    for (const std::string& figure : figures) cells += element("td", figure);
    cells +=
        element("td", bar(piece_of_bar(saving < 0 ? "host" : "ours", std::abs(saving) / largest)));
    rows += element("tr", cells) + '\n';
  }
  if (rows.empty()) return "";
  return element("h2", "The calls that gain most") +
         note(
             "Calls and seconds are means over the ranks. A speed-up is that of the call in the "
             "replay.") +
         table(head, rows, "calls");
}

/// One for each collective and shape that was called at several sizes.
std::string plots_by_size(const Advice& advice) {
  std::map<std::string, std::map<std::size_t, bench::Summary>> all;
  for (const Replayed& row : advice.rows) {
    if (row.times) all[row.name() + ", " + row.shape()].emplace(row.calls.bytes, *row.times);
  }
  std::string plots;
  for (const auto& [title, by_size] : all) {
    if (by_size.size() < 2) continue;
    Curve host{"host"};
    Curve ours{"ours"};
    for (const auto& [bytes, times] : by_size) {
      host.points.push_back({bytes, times.host_us});
      ours.points.push_back({bytes, times.ours_us});
    }
    plots += Plot{title, " &micro;s", {host, ours}}.as_svg();
  }
  if (plots.empty()) return "";
  return element("h2", "The replay") +
         note("Microseconds per call of " + element("b", "&#9679; OpenHcoll", "class=\"ours\"") +
              " and " + element("b", "&#9675; the MPI", "class=\"host\"") +
              ", at the sizes that the program calls.") +
         element("div", plots, "class=\"plots small\"");
}

}  // namespace

std::string Advice::as_page() const {
  std::string body =
      element("h1", escaped(title())) +
      element("p",
              (is_too_noisy ? "" : element("b", as_factor(speedup.likely))) + escaped(verdict()),
              "class=\"headline\"");
  for (const std::string& line : caveats()) body += note(escaped(line));
  return page(title(), body + plot_of_run(*this) + table_of_calls(*this) + plots_by_size(*this));
}

}  // namespace openhcoll::advise
