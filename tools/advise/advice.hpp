// From a recorded run and the replay of its calls to a prediction. docs/advisor.md has the method.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/bench/measure.hpp"
#include "tools/common/recording.hpp"

namespace openhcoll::advise {

struct Estimate {
  double likely = 0;
  double low = 0;
  double high = 0;
};

struct Replayed {
  RecordedRun::Calls calls;
  std::optional<bench::Summary>
      times;  // none if they were not timed, or OpenHcoll leaves them to the host

  /// The seconds of the run that OpenHcoll would save; below 0 where it is slower.
  Estimate saving() const;
  std::string name() const { return name_of(calls.kind, calls.form); }
  /// Such as "8 ranks on 2 nodes".
  std::string shape() const;
};

struct Advice {
  Advice(RecordedRun recorded, std::vector<Replayed> replayed, std::string mpi_name);

  RecordedRun run;
  std::vector<Replayed> rows;  // the largest saving first
  std::string mpi;
  double collective_share = 0;  // of the run, as are the next
  double waiting_share = 0;
  Estimate speedup;
  bool is_too_noisy = false;

  struct ShownRow {
    std::string name;
    std::string shape;
    std::vector<std::string> figures;
    double saving;
  };

  // What the text and the page share.
  std::vector<ShownRow> shown_rows() const;
  std::string title() const;
  std::string verdict() const;
  std::string shares() const;
  std::vector<std::string> caveats() const;

  std::string as_text() const;
  std::string as_json() const;
  std::string as_page() const;
};

}  // namespace openhcoll::advise
