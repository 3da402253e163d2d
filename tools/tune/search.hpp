// Tunes one collective: screens the candidates in each band of sizes, then confirms the best.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/tune/entry.hpp"
#include "tools/tune/timer.hpp"

namespace openhcoll::tune {

struct TuningRequest {
  Kind kind;
  Target target;
  Rules rules;  // in force, before the built-in ones
  Range sizes;
  double least_gain;  // a factor
  double deadline;    // on the timer's clock
  std::function<void(const std::string&)> report_progress;
  std::vector<std::size_t> called_sizes = {};  // see bands_of
};

struct SearchSummary {
  std::vector<TuningEntry> entries;  // ascending
  int bands = 0;
  int changed_bands = 0;
  int unfinished_bands = 0;  // for lack of time
  double mean_gain = 1;      // over all bands, changed or not
  double best_gain = 1;
};

SearchSummary search(const TuningRequest& request, Timer& timer);

}  // namespace openhcoll::tune
