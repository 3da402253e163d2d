// The tuner's command line.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "hierarchy/layout.hpp"
#include "runtime/config/rules/rules.hpp"
#include "tools/common/option_parser.hpp"
#include "tools/common/recording.hpp"

namespace openhcoll::tune {

struct Options {
  std::vector<Kind> kinds{group_kinds.begin(), group_kinds.end()};
  Range sizes;
  double seconds = 300;
  double least_gain = 1.05;
  std::string output;          // empty unless it is given
  std::string recording = {};  // a path; empty unless it is given
  /// From that recording: the sizes that the program calls, and the seconds that it spends.
  std::map<Kind, std::vector<std::size_t>> called_sizes = {};
  std::map<Kind, double> spent = {};

  /// Empty without a recording.
  std::vector<std::size_t> called_sizes_of(Kind kind) const;
  /// Keeps the collectives that the program calls on communicators of this shape, the costliest
  /// first.
  void narrow_to(const RecordedRun& run, const Shape& shape);
};

/// `arguments` leaves out the program's name.
CommandLineOf<Options> parse_command_line(std::vector<std::string> arguments);

}  // namespace openhcoll::tune
