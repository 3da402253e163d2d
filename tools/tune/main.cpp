// hcoll-tune, after its launcher. Rank 0 runs the search, and the other ranks run its batches.
#include <cstdlib>
#include <iostream>
#include <numeric>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "hierarchy/job_map.hpp"
#include "hierarchy/machine.hpp"
#include "progress/transport/network.hpp"
#include "runtime/config/options.hpp"
#include "tools/bench/memory.hpp"
#include "tools/bench/mpi_job.hpp"
#include "tools/bench/shared_recording.hpp"
#include "tools/common/launch.hpp"
#include "tools/common/running.h"
#include "tools/tune/bands.hpp"
#include "tools/tune/job_timer.hpp"
#include "tools/tune/tuner.hpp"

namespace openhcoll::tune {
namespace {

constexpr std::string_view command = "hcoll-tune";

void print_error(const std::string& message) {
  std::cerr << std::string(command) + ": " + message + "\n";
}

/// Takes away the variables that would slow every call, or override its plan. Returns the names of
/// those that were set.
std::vector<std::string> unset_diagnosis() {
  const Variables given = SettingsSource::from_environment().variables;
  std::vector<std::string> names;
  for (const Variable& variable : all_variables()) {
    if (variable.option->group != Option::Group::diagnosis ||
        value_of(given, variable.name).empty())
      continue;
    names.push_back(variable.name);
    setenv(variable.name.c_str(), "", 1);  // which also hides the site file's value
  }
  return names;
}

void mention_rules_from_variables(const Settings& settings) {
  std::set<std::string> names;
  for (const Rule& rule : settings.rules) names.insert(rule.origin);
  for (const std::string& name : names) {
    print_error(name + " is ignored here, but in other jobs it goes before the tuning file");
  }
}

/// Collective. Derives the job's shape as the runtime does. Only rank 0's result is used.
Target find_target(bench::Job& job, const Settings& settings) {
  struct RankInfo {
    Locality locality;
    std::uint64_t machine_type;
  };
  const Discovery found = discover();
  const RankInfo mine{found.locality, hash_of(found.machine_type)};
  const std::vector everyone = job.allgather_of(mine);

  Target target{.machine_type = found.machine_type};
  for (const RankInfo& one : everyone) {
    if (one.machine_type != mine.machine_type) target.machine_type.clear();
  }
  const Localities localities(job.facts().ranks, [&](int rank) { return everyone[rank].locality; });
  std::vector<int> processes(localities.size());
  std::iota(processes.begin(), processes.end(), 0);
  const VirtualNodes& parts = settings.virtual_nodes;
  target.shape =
      Layout(processes, 0, assign_nodes(localities, parts.count, parts.node_of_rank)).shape();
  target.conditions = {.shared_cores = cores_are_shared(localities),
                       .tcp = includes_tcp(running_network())};
  if (settings.multicast) target.services.emplace_back("ip_multicast");
  if (settings.sharp != 0) target.services.emplace_back("ucc");
  return target;
}

/// Empty if the job can be tuned, and then `buffers` are ready.
bench::Problem prepare(bench::Buffers& buffers, const Options& options, const Target& target,
                       const bench::JobFacts& job) {
  if (job.ranks == 1)
    return "one rank has nothing to tune: start it with mpirun, as you would a job";
  if (!job.adapter) return "OpenHcoll is off in this job, so there is nothing to tune";
  std::vector<bench::Cell> largest{bench::Cell()};
  for (const Kind kind : options.kinds) {
    for (const Band& band :
         bands_of(kind, options.sizes, {}, target, options.called_sizes_of(kind))) {
      largest.push_back(band.for_proof.back());
    }
  }
  return buffers.allocate(largest, job);
}

/// Collective.
bench::Problem follow_recording(Options& options, bench::Job& job, const Shape& shape) try {
  if (options.recording.empty()) return std::nullopt;
  const RecordedRun run = bench::read_recording(job, options.recording);
  options.narrow_to(run, shape);
  if (!options.kinds.empty()) return std::nullopt;
  return "the recording has no call to tune on " + counted(shape.ranks, "rank") + " and " +
         counted(shape.nodes, "node") + ": start hcoll-tune on a shape that hcoll-advise lists";
} catch (const std::runtime_error& error) {
  return error.what();
}

int run(int argc, char** argv) {
  const CommandLineOf<Options> command_line = parse_command_line({argv + 1, argv + argc});
  if (!command_line.options && !launcher_rank()) return command_line.print(std::cout, std::cerr);

  // The tuner reads the file itself, and the runtime would warn if it does not exist yet.
  const std::string loaded_file(
      value_of(SettingsSource::from_environment().variables, tuning_file_name));
  setenv(std::string(tuning_file_name).c_str(), "", 1);
  const std::vector<std::string> unset = unset_diagnosis();

  return bench::run_in_job(command, argc, argv, [&](bench::Job& job) {
    const bool is_rank_0 = job.facts().rank == 0;
    if (!command_line.options) {
      return is_rank_0 ? command_line.print(std::cout, std::cerr) : command_line.exit_status;
    }
    std::vector<std::string> warned_of_by_runtime;
    const Settings settings = parse_settings(SettingsSource::from_environment(),
                                             {job.facts().ranks}, warned_of_by_runtime);
    const Target target = find_target(job, settings);
    bench::Buffers buffers;
    Options options = *command_line.options;
    if (job.anyone_has(follow_recording(options, job, target.shape), print_error) ||
        job.anyone_has(prepare(buffers, options, target, job.facts()), print_error)) {
      return exit_bad_usage;
    }

    JobTimer timer(job, buffers.memory(), std::cerr);
    if (!is_rank_0) {
      timer.serve();
      return EXIT_SUCCESS;
    }
    if (!unset.empty())
      print_error("the switches for diagnosis are ignored here: " + joined(unset));
    mention_rules_from_variables(settings);
    const int status = run_tuner(options, loaded_file, target, timer, std::cout, std::cerr);
    timer.stop_workers();
    return status;
  });
}

}  // namespace
}  // namespace openhcoll::tune

int main(int argc, char** argv) {
  try {
    return openhcoll::tune::run(argc, argv);
  } catch (const std::exception& error) {
    openhcoll::fail(openhcoll::tune::command, error.what(), EXIT_FAILURE);
  }
}
