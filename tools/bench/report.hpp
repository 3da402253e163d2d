// The results as a table, CSV or JSON. docs/tools.md describes the fields.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/bench/measure.hpp"

namespace openhcoll::bench {

struct Report {
  JobFacts job;
  Options options;
  std::map<std::string, std::string> variables;  // HCOLL_*, as rank 0 has them
  std::vector<Result> results;

  std::string as(Format format) const;

  // The table in pieces, for showing it while it grows.
  std::string table_head() const;
  std::string table_row(std::size_t index) const;
  std::string table_foot() const;
};

}  // namespace openhcoll::bench
