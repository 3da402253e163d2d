// hcoll-stats: sums the statistics files of many jobs. Anybody may have written those.
#include <CLI/CLI.hpp>
#include <fstream>
#include <iomanip>
#include <iostream>

#include "base/json_sum.hpp"
#include "base/text.hpp"
#include "tools/common/launch.hpp"

namespace openhcoll::stats {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

constexpr std::string_view command = "hcoll-stats";
constexpr std::uintmax_t largest_file = 64 << 20;

void print_error(const std::string& message) {
  std::cerr << std::string(command) + ": " + printable(message) + "\n";
}

/// One job's part of the summary. A file without `all_ranks` has only one rank's counts.
Json summary_of(const Json& job) {
  const std::uint64_t ranks = job.at("ranks");
  const bool has_all_ranks = job.contains("all_ranks");
  Json sums{{"jobs", 1U},
            {"ended_early", job.value("end", "finalize") != "finalize" ? 1U : 0U},
            {"rank_hours", job.value("seconds", 0.0) * static_cast<double>(ranks) / 3600},
            {"handled", 0U},
            {"left_to_host", 0U}};
  Json summary;
  for (const auto& [name, calls] : job.at(has_all_ranks ? "all_ranks" : "collectives").items()) {
    const std::uint64_t handled = calls.at("handled");
    const Json counts{{"handled", handled},
                      {"left_to_host", calls.at("fallback").get<std::uint64_t>() +
                                           calls.at("warmup").get<std::uint64_t>()}};
    add_up(sums, counts);
    summary["collectives"][name] = counts;
    for (const auto& [reason, count] : calls.at("fallback_reasons").items())
      add_up(summary["reasons"][reason]["left_to_host"], count.get<std::uint64_t>());
  }
  summary["total"] = summary["programs"][job.value("program", "unknown")] = sums;
  return summary;
}

void add_file(Json& summary, const fs::path& file) try {
  // A pipe would block, and a link could lead anywhere.
  if (!fs::is_regular_file(fs::symlink_status(file)) || fs::file_size(file) > largest_file)
    throw std::runtime_error("it is no plain file, or too large");
  std::ifstream text(file);
  if (!text) throw std::system_error(errno, std::generic_category());
  const auto is_shallow = [](int depth, auto&&... /*unused*/) {
    return depth < 16 ? true : throw std::runtime_error("it is nested too deeply");
  };
  add_up(summary, summary_of(Json::parse(text, is_shallow)));
} catch (const std::exception& error) {
  print_error(file.string() + " is left out: " + error.what());
}

/// `columns` are titles with their keys. The rows are sorted by the first of those.
void print_table(const Json& rows, const std::string& title,
                 const std::vector<std::pair<std::string, std::string>>& columns) {
  if (rows.empty()) return;
  std::vector<std::string> names;
  for (const auto& [name, row] : rows.items()) names.push_back(name);
  std::ranges::stable_sort(names, {}, [&](auto& name) {
    return -rows[name][columns.front().second].template get<double>();
  });
  std::cout << '\n' << std::left << std::setw(32) << title << std::right;
  for (const auto& [heading, key] : columns) std::cout << std::setw(15) << heading;
  for (const std::string& name : names) {
    std::cout << '\n' << std::left << std::setw(32) << printable(name) << std::right;
    for (const auto& [heading, key] : columns) {
      const Json& value = rows[name][key];
      std::cout << std::setw(15)
                << (value.is_number_float() ? format_decimal(value, 2) : value.dump());
    }
  }
  std::cout << '\n';
}

void print_summary(Json summary) {
  const Json& total = summary["total"];
  std::cout << counted(total["jobs"], "job") << ", " << format_decimal(total["rank_hours"], 2)
            << " rank-hours. OpenHcoll took " << total["handled"] << " calls, and left "
            << total["left_to_host"] << " to the MPI.\n";
  const std::pair<std::string, std::string> taken{"Calls taken", "handled"};
  const std::pair<std::string, std::string> left{"Left to MPI", "left_to_host"};
  print_table(summary["programs"], "Program",
              {{"Rank-hours", "rank_hours"},
               {"Jobs", "jobs"},
               {"Ended early", "ended_early"},
               taken,
               left});
  print_table(summary["collectives"], "Collective", {taken, left});
  print_table(summary["reasons"], "Reason", {left});
}

int run(int argc, char** argv) {
  CLI::App app("Sums the files that HCOLL_STATS has written into a site's view.",
               std::string(command));
  std::vector<fs::path> paths;
  bool as_json = false;
  app.add_option("paths", paths, "Files, and folders that are searched for *.json")
      ->required()
      ->check(CLI::ExistingPath);
  app.add_flag("--json", as_json, "Print JSON in place of tables");
  app.set_version_flag("--version", "hcoll-stats (OpenHcoll) " OPENHCOLL_VERSION);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : exit_bad_usage;
  }

  Json summary;
  for (const fs::path& path : paths) {
    if (!fs::is_directory(path)) {
      add_file(summary, fs::canonical(path));
      continue;
    }
    for (const auto& entry :
         fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
      if (lower_case(entry.path().extension().string()) == ".json") add_file(summary, entry.path());
    }
  }
  if (summary.empty()) fail(command, "there are no statistics of a job there", EXIT_FAILURE);
  if (as_json) {
    std::cout << as_file_text(summary);
  } else {
    print_summary(summary);
  }
  return 0;
}

}  // namespace
}  // namespace openhcoll::stats

int main(int argc, char** argv) try {
  return openhcoll::stats::run(argc, argv);
} catch (const std::exception& error) {
  openhcoll::fail(openhcoll::stats::command, error.what(), EXIT_FAILURE);
}
