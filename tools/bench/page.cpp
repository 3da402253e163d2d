// The report as one HTML page, which needs no script and no other file.
#include "tools/plot/page.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "tools/bench/report.hpp"
#include "tools/plot/plot.hpp"

namespace openhcoll::bench {
namespace {

using namespace plot;

/// One collective's results, by size.
using Series = std::vector<Result>;

std::vector<Series> series_in(const std::vector<Result>& results) {
  std::vector<Series> all;
  for (const Result& result : results) {
    if (all.empty() || all.back().front().cell.collective != result.cell.collective) {
      all.emplace_back();
    }
    all.back().push_back(result);
  }
  for (Series& series : all) {
    std::ranges::sort(series, {}, [](const Result& result) { return result.cell.bytes; });
  }
  return all;
}

std::string speedup_cell(const Result& result) {
  if (result.outcome == Outcome::wrong) return element("td", "wrong", "class=\"wrong\"");
  if (result.outcome == Outcome::left_to_host) return element("td", element("small", "host"));
  const double speedup = result.summary.speedup;
  const double depth = std::min(0.3 * std::abs(std::log2(speedup)), 0.6);
  return element("td", as_factor(speedup),
                 std::string("class=\"") + (speedup < 1 ? "loss" : "gain") +
                     "\" style=\"--depth:" + format_decimal(depth, 2) + '"');
}

bool has_sizes(const Series& series) {
  return series.front().cell.collective.family() != Family::barrier;
}

std::string overview(const std::vector<Series>& all) {
  std::set<std::size_t> sizes;
  for (const Series& series : all) {
    for (const Result& result : series) {
      if (has_sizes(series)) sizes.insert(result.cell.bytes);
    }
  }
  std::string head = element("th", "");
  for (const std::size_t bytes : sizes) head += element("th", with_unit(bytes));

  std::string rows;
  for (const Series& series : all) {
    const std::string name = series.front().cell.collective.name();
    std::string row = element("th", element("a", name, "href=\"#" + name + '"'));
    if (!has_sizes(series)) {
      row += speedup_cell(series.front()) + element("td", element("small", "(no size)"));
    }
    for (const std::size_t bytes : sizes) {
      const auto found = std::ranges::find(series, bytes, [](auto& one) { return one.cell.bytes; });
      if (has_sizes(series))
        row += found != series.end() ? speedup_cell(*found) : element("td", "");
    }
    rows += element("tr", row) + '\n';
  }
  return element("h2", "Speed-ups") +
         note(
             "The MPI's time divided by OpenHcoll's, by the size of a block. Blue is a gain, "
             "and orange a loss.") +
         table(head, rows, "overview");
}

std::string plots_of(const Series& series) {
  Curve host{"host"};
  Curve ours{"ours"};
  Curve speedup{"ours"};
  for (const Result& result : series) {
    const std::size_t bytes = result.cell.bytes;
    const Summary& summary = result.summary;
    if (result.outcome != Outcome::wrong) host.points.push_back({bytes, summary.host_us});
    if (result.outcome != Outcome::handled) continue;
    ours.points.push_back({bytes, summary.ours_us});
    speedup.points.push_back({bytes, summary.speedup, summary.speedup_low, summary.speedup_high});
  }
  return element("div",
                 Plot{"Latency in &micro;s", " &micro;s", {host, ours}}.as_svg() +
                     Plot{"Speed-up", "&times;", {speedup}, 1}.as_svg(),
                 "class=\"plots\"");
}

std::string figures_of(const Series& series) {
  const bool has_overlap = series.front().has_overlap;
  std::string head;
  for (const char* title : {"Size", "Ours, &micro;s", "MPI, &micro;s", "Speed-up", "Rounds"}) {
    head += element("th", title);
  }
  if (has_overlap) head += element("th", "Our overlap") + element("th", "MPI's overlap");

  std::string rows;
  for (const Result& result : series) {
    const Summary& summary = result.summary;
    const auto pair = [&](const std::string& ours, const std::string& host) {
      return element("td", result.outcome == Outcome::handled ? ours : "&ndash;") +
             element("td", result.outcome != Outcome::wrong ? host : "&ndash;");
    };
    std::string row = element("td", with_unit(result.cell.bytes)) +
                      pair(rounded(summary.ours_us), rounded(summary.host_us)) +
                      speedup_cell(result) + element("td", std::to_string(result.rounds));
    if (has_overlap) row += pair(percent(summary.ours_overlap), percent(summary.host_overlap));
    rows += element("tr", row) + '\n';
  }
  return element("details", element("summary", "Figures") + table(head, rows, "figures"));
}

std::string card_of(const Series& series) {
  const Cell& cell = series.front().cell;
  std::vector<std::string> remarks;
  if (reduces(cell.collective.family())) remarks.push_back(cell.operation());
  if (const auto mean = mean_speedup(series)) remarks.push_back(as_factor(*mean) + " on average");
  if (series.front().outcome == Outcome::left_to_host) remarks.emplace_back("left to the host");
  std::string card =
      element("h3", cell.collective.name() + ' ' + element("small", joined(remarks)));
  for (const Result& result : series) {
    if (result.outcome != Outcome::wrong) continue;
    card += element("p", "Wrong result at " + with_unit(result.cell.bytes), "class=\"wrong\"");
  }
  return element("section", card + plots_of(series) + figures_of(series),
                 "id=\"" + cell.collective.name() + '"') +
         '\n';
}

std::string heading(const Report& report) {
  std::string html = element("h1", escaped(report.title())) + '\n';
  for (const std::string& line : report.conditions()) html += note(escaped(line));
  if (const std::optional<double> mean = mean_speedup(report.results)) {
    const auto cells = std::ranges::count(report.results, Outcome::handled, &Result::outcome);
    html += element("p",
                    element("b", as_factor(*mean)) +
                        " is the geometric mean of the speed-ups, over " + counted(cells, "cell"),
                    "class=\"headline\"");
  }
  for (const std::string& line : report.caveats()) {
    html += element("p", escaped(line), line.starts_with("WRONG") ? "class=\"wrong\"" : "");
  }
  return html;
}

}  // namespace

std::string Report::as_page() const {
  const std::vector<Series> all = series_in(results);
  std::string cards;
  for (const Series& series : all) cards += card_of(series);
  const std::string legend = element("b", "&#9679; OpenHcoll", "class=\"ours\"") + " and " +
                             element("b", "&#9675; the MPI", "class=\"host\"") +
                             ", over the bytes in a block. Each point is the median of the rounds "
                             "in which the two took turns, and a bar spans their middle half.";
  return page(title(), heading(*this) + overview(all) + element("h2", "By collective") +
                           note(legend) + element("div", cards, "class=\"cards\""));
}

}  // namespace openhcoll::bench
