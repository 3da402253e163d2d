// hcoll-info: what is installed, what the options say, and what would run.
#include <CLI/CLI.hpp>
#include <iostream>

#include "base/text.hpp"
#include "hierarchy/machine.hpp"
#include "progress/transport/shm/remote_memory.hpp"
#include "runtime/config/rules/config_error.hpp"
#include "runtime/config/rules/tuning_file.hpp"
#include "tools/common/launch.hpp"
#include "tools/common/preload.hpp"
#include "tools/info/reports.hpp"

namespace openhcoll::info {
namespace {

constexpr std::string_view command = "hcoll-info";
constexpr int exit_bad_tuning_file = 1;

struct Request {
  bool version = false;
  bool adapters = false;
  bool options = false;
  bool topology = false;
  bool hierarchy = false;
  bool algorithms = false;
  bool rules = false;
  bool markdown = false;
  bool explain = false;
  Question question;
  std::optional<std::string> file_to_check;
  std::optional<std::string> machine_type;
};

void declare_question(CLI::App& app, Request& request) {
  Question& question = request.question;
  CLI::Option* explain = app.add_option("--explain", question.collective,
                                        "What would run for this call, and which rules say so");
  explain->type_name("COLLECTIVE")->each([&](const std::string&) { request.explain = true; });

  const auto count = CLI::Range(1, std::numeric_limits<int>::max()).description("");
  for (CLI::Option* detail : {
           app.add_option("--bytes", question.bytes, "Size of the message, or of one block (8)"),
           app.add_option("--nodes", question.nodes, "Nodes (1)")->check(count),
           app.add_option("--ranks-per-node", question.ranks_per_node,
                          "Ranks on the fullest node (2)")
               ->check(count),
           app.add_option("--ranks", question.ranks, "Ranks in all, if the nodes are uneven")
               ->check(count),
           app.add_flag("--non-commutative", question.non_commutative, "A non-commutative op"),
           app.add_flag("--in-place", question.in_place, "MPI_IN_PLACE"),
           app.add_flag("--round-robin", question.round_robin, "Ranks are dealt to nodes in turn"),
           app.add_flag("--shared-cores", question.conditions.shared_cores,
                        "More ranks than cores"),
           app.add_flag("--tcp", question.conditions.tcp, "UCX uses TCP between nodes"),
           app.add_flag("--switches", question.switches,
                        "The nodes lie under several leaf switches"),
       }) {
    detail->needs(explain)->group("The call to explain");
  }
}

void declare_flags(CLI::App& app, Request& request) {
  app.add_flag("--version", request.version, "The version");
  app.add_flag("--adapters", request.adapters, "The MPIs that adapters were built for");
  app.add_flag("--options", request.options, "The HCOLL_* variables and their values");
  app.add_flag("--topology", request.topology, "This machine's type and topology");
  app.add_flag("--hierarchy", request.hierarchy, "The job's nodes and ranks, as a tree");
  app.add_flag("--algorithms", request.algorithms, "The algorithms, with their costs");
  app.add_flag("--rules", request.rules, "The rules in force, as a tuning file");
  app.add_flag("--markdown", request.markdown, "The reference page of the options");
  app.add_option_function<std::string>(
         "--check-tuning-file", [&](const std::string& path) { request.file_to_check = path; },
         "Exit with status 1 if the file has a error")
      ->type_name("FILE");
  app.add_option_function<std::string>(
      "--machine-type", [&](const std::string& type) { request.machine_type = type; },
      "Use this section of the tuning file instead of this machine's");
  declare_question(app, request);
  app.footer(
      "With no flags: the version, adapters, options and topology; under mpirun, the hierarchy.");
}

void fill_in_default_parts(Request& request) {
  if (request.version || request.adapters || request.options || request.topology ||
      request.hierarchy || request.algorithms || request.rules || request.markdown ||
      request.explain || request.file_to_check) {
    return;
  }
  request.hierarchy = launcher_family().has_value();
  request.version = request.adapters = request.options = request.topology = !request.hierarchy;
}

std::string adapters_built() {
  constexpr std::string_view prefix = "libopenhcoll-pmpi-";
  std::vector<std::string> families;
  std::error_code no_folder;
  for (const auto& file :
       std::filesystem::directory_iterator(install_root() / "lib/openhcoll", no_folder)) {
    const std::string name = file.path().stem();
    if (name.starts_with(prefix) && file.path().extension() == ".so") {
      families.push_back(name.substr(prefix.size()));
    }
  }
  std::ranges::sort(families);
  return families.empty() ? "none" : joined(families);
}

/// Asks the machine only if a tuning file needs the answer.
Settings settings_in_force(const Request& request, std::vector<std::string>& warnings) {
  SettingsSource source = SettingsSource::from_environment();
  source.read_tuning_file();
  if (!source.site_file_error.empty())
    warnings.push_back("the site file is ignored: " + source.site_file_error);
  JobFacts job{.world_size = 0, .machine_type = request.machine_type.value_or("")};
  if (!request.machine_type && !source.tuning_file_text.empty()) job.machine_type = machine_type();
  return parse_settings(source, job, warnings);
}

void print_rules(std::ostream& out, Rules rules) {
  rules.insert(rules.end(), built_in_rules().begin(), built_in_rules().end());
  out << TuningFile{.generic = std::move(rules)}.formatted();
}

void check_tuning_file(std::ostream& out, const std::string& path, const std::string& type) {
  try {
    const TuningFile file = TuningFile::parse(read_tuning_text(path), path);
    out << path << " is valid, and has " << (file.section_for(type) != nullptr ? "a" : "no")
        << " section for " << in_quotes(type) << '\n';
  } catch (const ConfigError& error) {
    fail(command, error.what(), exit_bad_tuning_file);
  }
}

void print_parts(const Request& request) {
  std::vector<std::string> warnings;
  const Settings settings = settings_in_force(request, warnings);

  // The stream for the next part, after an empty line unless it is the first.
  auto part = [first = true]() mutable -> std::ostream& {
    return std::cout << (std::exchange(first, false) ? "" : "\n");
  };
  if (request.version) part() << "OpenHcoll " OPENHCOLL_VERSION "\n";
  if (request.adapters) part() << "Adapters: " << adapters_built() << '\n';
  if (request.options) print_options(part(), SettingsSource::from_environment());
  if (request.topology)
    part() << "This machine\n" << trimmed(describe_machine(shm::are_kernel_copies_slow())) << '\n';
  if (request.algorithms) print_algorithms(part());
  if (request.rules) print_rules(part(), settings.rules);
  if (request.markdown) print_options_page(part());
  if (request.explain) print_explanation(part(), request.question, settings);
  if (request.file_to_check) {
    check_tuning_file(part(), *request.file_to_check,
                      request.machine_type ? *request.machine_type : machine_type());
  }
  std::cout.flush();

  // The runtime behind --hierarchy gives these warnings itself.
  if (request.hierarchy || !(request.options || request.rules || request.explain)) return;
  for (const std::string& warning : warnings) std::cerr << command << ": " << warning << '\n';
}

int run(int argc, char** argv) {
  const bool speaks = launcher_rank().value_or(0) == 0;
  CLI::App app("Shows what OpenHcoll has, how it is set up, and what it would run.",
               std::string(command));
  Request request;
  declare_flags(app, request);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    // The other ranks succeed: a launcher may end the job on a failure before rank 0 has said why.
    return !speaks || app.exit(error) == 0 ? 0 : exit_bad_usage;
  }
  fill_in_default_parts(request);
  if (speaks) print_parts(request);
  if (request.hierarchy) {
    std::array<char*, 2> no_arguments{argv[0], nullptr};
    preload_runtime("hcoll-info");
    exec_mpi_tool("hcoll-tree", no_arguments.data());
  }
  return 0;
}

}  // namespace
}  // namespace openhcoll::info

int main(int argc, char** argv) {
  try {
    return openhcoll::info::run(argc, argv);
  } catch (const std::exception& error) {
    openhcoll::fail(openhcoll::info::command, error.what(), openhcoll::exit_bad_usage);
  }
}
