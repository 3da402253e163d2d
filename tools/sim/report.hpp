#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/sim/trial.hpp"

namespace openhcoll::sim {

struct Row {
  Cell cell;
  std::vector<Outcome> outcomes;  // of the same contenders in every row

  /// Null if we did not take part.
  const Outcome* of_ours() const {
    return outcomes[0].contender == ours ? outcomes.data() : nullptr;
  }
};

/// Such as "bcast of 32K".
std::string describe(Cell cell);

std::string table_of(std::span<const Row> rows, const Job& job, const Platform& platform);
/// With `times_only`, an entry has just "kind", "bytes" and "us".
std::string json_of(std::span<const Row> rows, const Job& job, bool times_only);

}  // namespace openhcoll::sim
