#include "tools/bench/bench.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ostream>

#include "tools/bench/memory.hpp"
#include "tools/bench/output_file.hpp"
#include "tools/bench/report.hpp"
#include "tools/common/launch.hpp"

namespace openhcoll::bench {
namespace {

Problem check_cells(const std::vector<Cell>& cells, const JobFacts& job) {
  for (const Cell& cell : cells) {
    if (cell.collective.form == OPENHCOLL_PERSISTENT && !job.has_persistent_collectives) {
      return job.mpi + " has no " + cell.collective.name();
    }
  }
  return std::nullopt;
}

std::map<std::string, std::string> hcoll_variables() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (text.starts_with("HCOLL_") && equals < text.size() - 1) {  // an empty one is as if unset
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return variables;
}

class Benchmark {
 public:
  Benchmark(Job& job, const Options& options, std::ostream& out, std::ostream& errors)
      : job_(job),
        facts_(job.facts()),
        options_(options),
        cells_(options.cells(facts_.ranks)),
        report_{facts_, options, hcoll_variables()},
        out_(out),
        errors_(errors) {}

  int run() {
    const bool has_file = facts_.rank == 0 && !options_.output.empty();
    if (anyone_has(check_cells(cells_, facts_)) ||
        anyone_has(has_file ? check_writable(options_.output) : Problem()) ||
        anyone_has(buffers_.allocate(cells_, facts_))) {
      return exit_bad_usage;
    }
    if (facts_.rank == 0 && !facts_.adapter) {
      print_error(
          "OpenHcoll is off in this job, so only the host's times are reported (is HCOLL_ENABLE "
          "0 on some rank?)");
    }

    show(report_.table_head());
    for (const Cell& cell : cells_) {
      const Result& result =
          report_.results.emplace_back(measure(job_, cell, options_, buffers_.memory()));
      if (!result.error.empty()) print_error(result.error);
      show(report_.table_row(report_.results.size() - 1));
    }
    show(report_.table_foot());

    if (anyone_has(facts_.rank == 0 ? deliver_report() : Problem())) return EXIT_FAILURE;
    const bool wrong = std::ranges::count(report_.results, Outcome::wrong, &Result::outcome) != 0;
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
  }

 private:
  void print_error(const std::string& message) { errors_ << "hcoll-bench: " + message + "\n"; }

  bool anyone_has(const Problem& problem) {
    return job_.anyone_has(problem, [this](const std::string& message) { print_error(message); });
  }

  void show(const std::string& piece_of_table) {
    const bool out_is_free = options_.format == Format::table || !options_.output.empty();
    if (facts_.rank == 0 && out_is_free) out_ << piece_of_table << std::flush;
  }

  Problem deliver_report() {
    if (options_.output.empty()) {
      if (options_.format != Format::table) out_ << report_.as(options_.format) << std::flush;
      return out_ ? Problem() : "cannot write the report to standard output";
    }
    return write_file(options_.output, report_.as(options_.format));
  }

  Job& job_;
  const JobFacts& facts_;
  const Options& options_;
  std::vector<Cell> cells_;
  Report report_;
  Buffers buffers_;
  std::ostream& out_;
  std::ostream& errors_;
};

}  // namespace

int run_benchmark(Job& job, const CommandLine& command_line, std::ostream& out,
                  std::ostream& errors) {
  if (command_line.options) return Benchmark(job, *command_line.options, out, errors).run();
  return job.facts().rank == 0 ? command_line.print(out, errors) : command_line.exit_status;
}

}  // namespace openhcoll::bench
