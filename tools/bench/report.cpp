#include "tools/bench/report.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.hpp"

namespace openhcoll::bench {
namespace {

using Json = nlohmann::ordered_json;

/// Raised when a field changes its meaning or goes away, not when one is added.
constexpr int json_version = 1;
/// With fewer rounds, one outlier can decide the median.
constexpr int enough_rounds = 3;
constexpr std::array outcome_names{"handled", "left_to_host", "wrong"};

std::string_view name_of(Type type) { return type_names[static_cast<std::size_t>(type)]; }
std::string_view name_of(Op op) { return op_names[static_cast<std::size_t>(op)]; }
std::string_view name_of(OverlapMode overlap_mode) {
  return overlap_mode_names[static_cast<std::size_t>(overlap_mode)];
}

std::string as_comments(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += "# " + line + '\n';
  return text;
}

std::string columns(const std::string& size, const std::string& ours, const std::string& host,
                    const std::string& speedup, const std::string& more = "") {
  std::ostringstream line;
  line << std::left << std::setw(12) << size << std::right << std::setw(12) << ours << std::setw(14)
       << host << "  " << std::setw(10) << speedup << more << '\n';
  return line.str();
}

std::string two_more(const std::string& ours, const std::string& host) {
  std::ostringstream text;
  text << std::setw(14) << ours << std::setw(14) << host;
  return text.str();
}

std::string further_heads(const Result& result) {
  if (result.has_late_rank) return two_more("Late, ours", "Late, host");
  return result.has_overlap ? two_more("Our overlap", "Host overlap") : "";
}

std::string further_columns(const Result& result) {
  const Summary& summary = result.summary;
  const bool is_ours = result.outcome == Outcome::handled;
  if (result.has_late_rank) {
    return two_more(is_ours ? format_decimal(summary.ours_late_us, 2) : "-",
                    format_decimal(summary.host_late_us, 2));
  }
  if (!result.has_overlap) return "";
  return two_more(is_ours ? percent(summary.ours_overlap) : "-", percent(summary.host_overlap));
}

std::ptrdiff_t count_with(Outcome outcome, const std::vector<Result>& results) {
  return std::ranges::count(results, outcome, &Result::outcome);
}

Json rounded_if(bool meaningful, double value) {
  return meaningful ? Json(std::round(value * 1e4) / 1e4) : Json();
}

/// One cell, for both JSON and CSV. A time that is not ours never appears as ours.
Json fields_of(const Result& result) {
  const bool handled = result.outcome == Outcome::handled;
  const Summary& summary = result.summary;
  Json fields;
  fields["collective"] = result.cell.collective.name();
  fields["form"] = form_names[result.cell.collective.form];
  fields["bytes"] = result.cell.bytes;
  fields["outcome"] = outcome_names[static_cast<std::size_t>(result.outcome)];
  fields["ours_us"] = rounded_if(handled, summary.ours_us);
  fields["host_us"] = rounded_if(result.outcome != Outcome::wrong, summary.host_us);
  fields["speedup"] = rounded_if(handled, summary.speedup);
  fields["speedup_low"] = rounded_if(handled, summary.speedup_low);
  fields["speedup_high"] = rounded_if(handled, summary.speedup_high);
  fields["rounds"] = result.rounds;
  fields["calls_per_round"] = result.calls_per_round;
  fields["ours_overlap"] = rounded_if(result.has_overlap && handled, summary.ours_overlap);
  fields["host_overlap"] =
      rounded_if(result.has_overlap && result.outcome != Outcome::wrong, summary.host_overlap);
  fields["ours_late_us"] = rounded_if(result.has_late_rank && handled, summary.ours_late_us);
  fields["host_late_us"] =
      rounded_if(result.has_late_rank && result.outcome != Outcome::wrong, summary.host_late_us);
  return fields;
}

std::string as_json(const Report& report) {
  const std::optional<double> mean = mean_speedup(report.results);
  Json json;
  json["format_version"] = json_version;
  json["openhcoll"] = OPENHCOLL_VERSION;
  json["mpi"] = report.job.mpi;
  json["adapter"] = report.job.adapter ? Json(*report.job.adapter) : Json();
  json["ranks"] = report.job.ranks;
  json["machines"] = report.job.machines;
  json["ranks_share_cores"] = report.job.ranks_share_cores;
  json["variables"] = report.variables;
  json["type"] = name_of(report.options.type);
  json["op"] = name_of(report.options.op);
  const std::optional<OverlapMode> overlap_mode = report.options.overlap;
  json["overlap"] = overlap_mode ? Json(name_of(*overlap_mode)) : Json();
  json["late_us"] = report.options.late_us;
  json["reads_results"] = report.options.reads_results;
  json["mean_speedup"] = rounded_if(mean.has_value(), mean.value_or(0));
  json["cells"] = Json::array();
  for (const Result& result : report.results) json["cells"].push_back(fields_of(result));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string as_csv(const Report& report) {
  std::string text;
  const Json header = fields_of({});
  for (const auto& field : header.items()) text += field.key() + ",";
  text.back() = '\n';
  for (const Result& result : report.results) {
    for (const Json& value : fields_of(result)) {
      if (value.is_string()) text += value.get<std::string>();
      if (value.is_number())
        text += value.is_number_float() ? format_decimal(value, 4) : value.dump();
      text += ',';
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace

std::optional<double> mean_speedup(const std::vector<Result>& results) {
  const std::ptrdiff_t handled = count_with(Outcome::handled, results);
  if (handled == 0) return std::nullopt;
  double logarithms = 0;
  for (const Result& result : results) {
    if (result.outcome == Outcome::handled) logarithms += std::log(result.summary.speedup);
  }
  return std::exp(logarithms / static_cast<double>(handled));
}

std::string percent(double share) { return format_decimal(100 * share, 0) + "%"; }

std::string Report::as(Format format) const {
  if (format == Format::json) return as_json(*this);
  if (format == Format::csv) return as_csv(*this);
  if (format == Format::html) return as_page();
  std::string table = table_head();
  for (std::size_t index = 0; index < results.size(); ++index) table += table_row(index);
  return table + table_foot();
}

std::string Report::title() const {
  return "OpenHcoll " OPENHCOLL_VERSION " beside " + job.mpi + ": " + counted(job.ranks, "rank") +
         " on " + counted(job.machines, "machine");
}

std::vector<std::string> Report::conditions() const {
  std::vector<std::string> settings;
  settings.reserve(variables.size());
  for (const auto& [name, value] : variables) settings.push_back((name + '=').append(value));
  std::vector<std::string> lines;
  if (!settings.empty()) lines.push_back(joined(settings, " "));
  if (options.overlap) {
    lines.push_back("Overlap is measured with the program " +
                    std::string(name_of(*options.overlap)) + '.');
  }
  if (options.late_us > 0) {
    lines.push_back("The last rank is " + format_decimal(options.late_us, 0) +
                    " us late for each call, and a time is the mean over the ranks.");
  }
  if (options.reads_results) lines.emplace_back("Each time includes reading the result.");
  if (!job.adapter) lines.emplace_back("OpenHcoll is off, so only the host has times.");
  if (job.ranks_share_cores)
    lines.emplace_back("Ranks share cores, so the times include waits for one.");
  return lines;
}

std::vector<std::string> Report::caveats() const {
  std::vector<std::string> lines;
  if (const std::ptrdiff_t left = count_with(Outcome::left_to_host, results); left != 0) {
    lines.push_back(counted(left, "cell") + " left to the host" +
                    (job.adapter ? "; HCOLL_STATS=1 shows why" : ""));
  }
  const auto cut_short = [&](const Result& result) {
    return result.outcome != Outcome::wrong &&
           result.rounds < std::min(enough_rounds, options.rounds);
  };
  if (const std::ptrdiff_t rough = std::ranges::count_if(results, cut_short); rough != 0) {
    lines.push_back(counted(rough, "cell") + " had under " + counted(enough_rounds, "round") +
                    "; a longer --time gives steadier figures");
  }
  const auto is_noisy = [](const Result& result) {
    return result.outcome == Outcome::handled && result.summary.is_noisy();
  };
  if (const std::ptrdiff_t noisy = std::ranges::count_if(results, is_noisy); noisy != 0) {
    lines.push_back("The machine is too noisy to tell in " + counted(noisy, "cell") +
                    ", whose speed-ups vary by over half between rounds");
  }
  const std::ptrdiff_t wrong = count_with(Outcome::wrong, results);
  lines.push_back(wrong == 0 ? "Every result was right"
                             : "WRONG RESULTS in " + counted(wrong, "cell"));
  return lines;
}

std::string Report::table_head() const {
  return as_comments({title()}) + as_comments(conditions());
}

std::string Report::table_row(std::size_t index) const {
  const Result& result = results[index];
  const Cell& cell = result.cell;
  std::string text;
  if (index == 0 || results[index - 1].cell.collective != cell.collective) {
    text = "\n# " + cell.collective.name();
    if (reduces(cell.collective.family())) text += ", " + cell.operation();
    text += "\n" + columns("# Size", "Ours (us)", "Host (us)", "Speed-up", further_heads(result));
  }

  const std::string size = std::to_string(cell.bytes);
  const Summary& summary = result.summary;
  if (result.outcome == Outcome::wrong) return text + columns(size, "-", "-", "WRONG RESULT");
  if (result.outcome == Outcome::left_to_host) {
    return text + columns(size, "-", format_decimal(summary.host_us, 2), "left to the host",
                          further_columns(result));
  }
  return text + columns(size, format_decimal(summary.ours_us, 2),
                        format_decimal(summary.host_us, 2),
                        format_decimal(summary.speedup, 2) + "x", further_columns(result));
}

std::string Report::table_foot() const {
  std::string text = "\n";
  if (const std::optional<double> mean = mean_speedup(results)) {
    text += "# Geometric mean of the speed-ups: " + format_decimal(*mean, 2) + "x over " +
            counted(count_with(Outcome::handled, results), "cell") + "\n";
  }
  return text + as_comments(caveats());
}

}  // namespace openhcoll::bench
