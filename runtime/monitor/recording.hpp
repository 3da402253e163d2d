// HCOLL_RECORD: which calls a program makes, and how long the host takes for them. Calls are added
// up by their kind, communicator shape and size class, so a longer run needs no more memory.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "hierarchy/layout.hpp"
#include "runtime/buffers/arguments.hpp"
#include "runtime/monitor/clock.hpp"
#include "runtime/monitor/statistics.hpp"

namespace openhcoll {

/// One process's. The engine's lock guards it.
class Recording {
 public:
  struct Row {
    std::uint64_t calls = 0;
    std::uint64_t bytes = 0;
    Nanoseconds time = 0;
    Nanoseconds compared_time = 0;  // of the calls whose arrivals have been compared
    Nanoseconds waiting = 0;        // in those
  };

  /// Where a call is added up, or each run of a persistent one. A row stays where it is.
  struct Entry {
    Row* row;
    std::uint64_t bytes;

    void count() const {
      ++row->calls;
      row->bytes += bytes;
    }
  };

  /// For a checked call.
  Entry entry_for(const openhcoll_collective& collective, Form form, Membership me,
                  const Shape& shape);

  /// A JSON object that can be added to those of the other ranks.
  std::string rows() const;
  /// docs/advisor.md describes the file.
  static std::string as_file(const std::string& summed_rows, const JobSummary& job,
                             const RunSummary& run);

 private:
  std::unordered_map<std::uint64_t, Row> rows_;
};

/// Finds how long the ranks of one communicator wait for the last of them. A barrier before each
/// call would change what is measured. So they note their arrivals, and compare a batch of them
/// now and then, after a call that has made all of them wait anyway.
class Arrivals {
 public:
  /// Replaces each value with its maximum over the ranks.
  using Maximum = std::function<void(std::span<Nanoseconds>)>;

  explicit Arrivals(bool ranks_share_clock) : ranks_share_clock_(ranks_share_clock) {}

  void add(Recording::Row& row, Nanoseconds arrival, Nanoseconds end);
  /// The same on all ranks.
  bool has_batch() const { return calls_.size() >= batch_; }
  /// Collective. `account` is then called under the engine's lock.
  void compare(const Maximum& maximum);
  void account();

 private:
  struct Call {
    Recording::Row* row;
    Nanoseconds arrival;
    Nanoseconds length;
    Nanoseconds waiting = 0;
  };

  bool ranks_share_clock_;
  Nanoseconds last_compared_ = 0;  // which the ranks leave at about the same moment
  std::size_t batch_ = 1;
  std::vector<Call> calls_;
};

/// Whether no rank can leave it before all have come.
bool synchronises(const openhcoll_collective& collective);

}  // namespace openhcoll
