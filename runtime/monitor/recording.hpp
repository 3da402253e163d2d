// HCOLL_RECORD: which calls a program makes, and how long the host takes for them. Calls are added
// up by their kind, communicator shape and size class, so a longer run needs no more memory.
#pragma once

#include <array>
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

/// Each context has one for its blocking calls, which therefore need no lock. In the end it is
/// added to the process's, which the engine's lock guards.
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

  void add(const Recording& other);

  /// A JSON object that can be added to those of the other ranks.
  std::string rows() const;
  /// docs/advisor.md describes the file.
  static std::string as_file(const std::string& summed_rows, const JobSummary& job,
                             const RunSummary& run);

 private:
  std::unordered_map<std::uint64_t, Row> rows_;
  std::array<std::pair<std::uint64_t, Row*>, kind_count> latest_{};  // saves a search
};

/// Finds how long the ranks of one communicator wait for the last of them. A barrier before each
/// call would change what is measured. So they note their arrivals, and compare a batch of them
/// now and then, after a call that has made all of them wait anyway.
class Arrivals {
 public:
  /// Replaces each value with its maximum over the ranks.
  using Maximum = std::function<void(std::span<Nanoseconds>)>;

  explicit Arrivals(bool ranks_share_clock) : ranks_share_clock_(ranks_share_clock) {}

  /// Asked once for each call, and the same on all ranks. Where calls follow each other within
  /// microseconds, most batches are left out, since reading the clock would slow the program.
  bool skips_next() {
    if (skipped_ == to_skip_) return false;
    ++skipped_;
    return true;
  }
  void add(Recording::Row& row, Nanoseconds arrival, Nanoseconds end);
  /// The same on all ranks.
  bool has_batch() const { return calls_.size() >= batch_; }
  /// Collective.
  void compare(const Maximum& maximum);

 private:
  struct Call {
    Recording::Row* row;
    Nanoseconds arrival;
    Nanoseconds length;
  };

  bool ranks_share_clock_;
  Nanoseconds last_compared_ = 0;  // which the ranks leave at about the same moment
  std::size_t batch_ = 1;
  std::size_t to_skip_ = 0;  // calls before this batch
  std::size_t skipped_ = 0;
  std::vector<Call> calls_;
};

/// Whether no rank can leave it before all have come.
bool synchronises(const openhcoll_collective& collective);

}  // namespace openhcoll
