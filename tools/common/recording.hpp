// The file that `hcoll-run --advise` writes. docs/advisor.md describes the format, which later
// releases must still read.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "algos/collective.hpp"

namespace openhcoll {

struct RecordedRun {
  static constexpr const char* usual_file = "hcoll-recording.json";

  /// Calls of about one size, on communicators of one shape. Counts and times are means over the
  /// job's ranks.
  struct Calls {
    Kind kind;
    Form form;
    int ranks;
    int nodes;
    std::size_t bytes;  // of one block
    bool is_plain;      // without gaps in its data, a user's op or a second group
    double count;
    double seconds;          // 0 unless they are blocking
    double waiting_seconds;  // part of those

    double working_seconds() const { return seconds - waiting_seconds; }
  };

  std::string program;
  int ranks = 1;
  int nodes = 1;
  double seconds = 0;
  std::vector<Calls> calls;

  /// Both throw std::runtime_error, which names the file and the cause.
  static RecordedRun parse(const std::string& text, const std::string& name);
  static std::string read_text(const std::string& path);
};

}  // namespace openhcoll
