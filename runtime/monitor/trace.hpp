#pragma once

#include <deque>
#include <set>
#include <string>

#include "runtime/monitor/profile.hpp"

namespace openhcoll {

/// HCOLL_TRACE: every rank's calls on one time line, in the Trace Event Format that Perfetto reads.
/// Each rank's clock is compared with rank 0's at the start and at the end of the job.
class Trace {
 public:
  static constexpr std::size_t most_events = 100'000;

  explicit Trace(std::string path) : path_(std::move(path)) {}

  void record(const CallDescription& description, const Timing& timing);

  // Both are collective over the world. Rank 0 writes the file, one rank at a time.
  Task start(Channel world);
  Task write(Channel world, std::string host);
  /// Without the other ranks. Any but rank 0 adds its number to the file's name.
  void write_own(int rank, const std::string& host) const;

 private:
  struct Event {
    Timing timing;
    Kind kind;
    Form form;
    int thread;
    std::uint64_t number;
    const std::string* communicator;
  };

  Task read_clock(Channel world, ClockReading& best);
  void append_call(std::string& list, int rank, std::size_t index) const;
  std::string text_of_rank(int rank, const std::string& host) const;

  std::string path_;
  ClockMap clock_;
  Nanoseconds origin_ = 0;  // on rank 0's clock
  std::deque<Event> events_;
  std::set<std::string> communicators_;
  std::uint64_t dropped_ = 0;
};

}  // namespace openhcoll
