// The benchmark's command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/bench/cell.hpp"
#include "tools/common/option_parser.hpp"

namespace openhcoll::bench {

enum class Format { table, csv, json, html };

/// What the program does between a start and its wait, when overlap is measured.
enum class OverlapMode { asleep, busy };
inline constexpr std::array<std::string_view, 2> overlap_mode_names{"asleep", "busy"};

struct Options {
  std::vector<Collective> collectives;
  std::vector<std::size_t> sizes;  // empty for the defaults
  Type type = Type::float64;
  Op op = Op::sum;
  std::optional<OverlapMode> overlap;
  double late_us = 0;  // of the last rank, in each call
  bool reads_results = false;
  int rounds = 21;
  double seconds_per_cell = 0.2;
  Format format = Format::table;
  std::string output;  // empty for stdout

  /// What to measure in a job of this many ranks, in order.
  std::vector<Cell> cells(int ranks) const;
};

using CommandLine = CommandLineOf<Options>;

/// `arguments` leaves out the program's name.
CommandLine parse_command_line(std::vector<std::string> arguments);

}  // namespace openhcoll::bench
