// hcoll-advise, after its launcher.
#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "tools/advise/replay.hpp"
#include "tools/bench/mpi_job.hpp"
#include "tools/bench/output_file.hpp"
#include "tools/bench/shared_recording.hpp"
#include "tools/common/launch.hpp"
#include "tools/common/option_parser.hpp"
#include "tools/common/running.h"

namespace openhcoll::advise {
namespace {

constexpr std::string_view command = "hcoll-advise";

struct Options {
  std::string recording = RecordedRun::usual_file;
  std::string page = "hcoll-advice.html";
  std::string json;
  double seconds = 10;
};

void print_error(const std::string& message) {
  std::cerr << std::string(command) + ": " + message + "\n";
}

CommandLineOf<Options> parse_command_line(std::vector<std::string> arguments) {
  Options options;
  OptionParser parser(
      std::string(command),
      "Predicts what OpenHcoll gains for a program that hcoll-run --advise has recorded.",
      "mpirun -n 8 hcoll-run --advise ./program; mpirun -n 8 hcoll-advise");
  parser.add("recording", "FILE", "What hcoll-run wrote [hcoll-recording.json]",
             [&](auto& text) { options.recording = text; });
  parser.add("-o,--output", "FILE", "The page with plots [hcoll-advice.html]",
             [&](auto& text) { options.page = text; });
  parser.add("--json", "FILE", "Also write the figures here",
             [&](auto& text) { options.json = text; });
  parser.add("-t,--time", "SECONDS", "About the most to spend on the replay [10]", [&](auto& text) {
    options.seconds = parse_decimal(trimmed(text)).value_or(0);
    if (options.seconds <= 0) throw BadValue(text, "a number of seconds above 0");
  });
  if (const std::optional<Reply> reply = parser.parse(std::move(arguments))) return {*reply};
  return {{}, options};
}

void require_job_like(const RecordedRun& run, const bench::JobFacts& job) {
  if (!job.adapter)
    throw std::runtime_error("OpenHcoll is off in this job, so there is nothing to compare");
  const int nodes = nlohmann::json::parse(running_statistics()).at("nodes");
  if (run.ranks == job.ranks && run.nodes == nodes) return;
  throw std::runtime_error("the recording has " + counted(run.ranks, "rank") + " on " +
                           counted(run.nodes, "node") + ", and this job " +
                           std::to_string(job.ranks) + " on " + std::to_string(nodes) +
                           ": start hcoll-advise as you started the program");
}

bench::Problem check_files(const Options& options) {
  for (const std::string* file : {&options.page, &options.json}) {
    std::error_code missing;
    if (std::filesystem::equivalent(*file, options.recording, missing))
      return "writing " + *file + " would destroy the recording";
    if (auto problem = file->empty() ? bench::Problem() : bench::check_writable(*file))
      return problem;
  }
  return std::nullopt;
}

bench::Problem deliver(const Advice& advice, const Options& options) {
  std::cout << advice.as_text() << std::flush;
  if (!options.json.empty()) {
    if (auto problem = bench::write_file(options.json, advice.as_json())) return problem;
  }
  if (options.page.empty()) return std::nullopt;
  bench::Problem problem = bench::write_file(options.page, advice.as_page());
  if (!problem) std::cout << "\nThe plots are in " << options.page << ".\n" << std::flush;
  return problem;
}

int advise(bench::Job& job, const Options& options) try {
  const bool is_rank_0 = job.facts().rank == 0;
  const RecordedRun run = bench::read_recording(job, options.recording);
  require_job_like(run, job.facts());
  if (job.anyone_has(is_rank_0 ? check_files(options) : bench::Problem(), print_error))
    return exit_bad_usage;
  const Advice advice(run, replay(job, run, options.seconds), job.facts().mpi);
  return job.anyone_has(is_rank_0 ? deliver(advice, options) : bench::Problem(), print_error)
             ? EXIT_FAILURE
             : EXIT_SUCCESS;
} catch (const std::runtime_error& error) {
  job.anyone_has(error.what(), print_error);
  return exit_bad_usage;
}

}  // namespace
}  // namespace openhcoll::advise

int main(int argc, char** argv) try {
  using namespace openhcoll;
  const auto command_line = advise::parse_command_line({argv + 1, argv + argc});
  if (!command_line.options)
    return launcher_rank().value_or(0) == 0 ? command_line.print(std::cout, std::cerr) : 0;
  return bench::run_in_job(advise::command, argc, argv, [&](bench::Job& job) {
    return advise::advise(job, *command_line.options);
  });
} catch (const std::exception& error) {
  openhcoll::fail(openhcoll::advise::command, error.what(), EXIT_FAILURE);
}
