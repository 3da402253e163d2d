// The texts that hcoll-info prints.
#pragma once

#include <ostream>
#include <string>

#include "runtime/config/rules/selector.hpp"
#include "runtime/config/settings.hpp"

namespace openhcoll::info {

/// Every option, with the value that it has under `variables`.
void print_options(std::ostream& out, const SettingsSource& source);

/// docs/options.md.
void print_options_page(std::ostream& out);

void print_algorithms(std::ostream& out);

/// A call, as the command line describes it.
struct Question {
  std::string collective;
  std::string bytes = "8";
  int nodes = 1;
  int ranks_per_node = 2;
  int ranks = 0;  // 0 if every node is full
  bool non_commutative = false;
  bool in_place = false;
  bool round_robin = false;
  bool switches = false;
  Conditions conditions;
};

/// Throws ConfigError, before it prints anything, if the question makes no sense.
void print_explanation(std::ostream& out, const Question& question, const Settings& settings);

}  // namespace openhcoll::info
