#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "algos/plan.hpp"
#include "runtime/monitor/profile_report.hpp"

namespace openhcoll {

/// What the reports say about the job as a whole.
struct JobSummary {
  std::string adapter;
  int ranks = 1;
  int nodes = 1;
  bool shared_memory = false;
  bool single_copy = false;
  bool shared_heap = false;
  std::string network_name;  // empty if the job has no network
  std::string network;       // the transports that the network has chosen, joined by commas
};

/// What they say about this run of it.
struct RunSummary {
  std::string program;
  std::string job_id;
  int rank = 0;
  double seconds = 0;
  const char* end = "finalize";
};

/// Counts this process's calls: those taken, by plan, and those left to the host, by reason.
class Statistics {
 public:
  struct Calls {
    std::uint64_t all = 0;
    std::uint64_t fast = 0;  // those that began on the fast path
  };
  struct PlanCounter {
    std::string name;
    std::set<std::pair<std::string_view, std::string_view>> algorithms;  // level, algorithm
    std::array<Calls, all_forms.size()> calls{};

    void count(Form form, bool is_fast) {
      ++calls[form].all;
      calls[form].fast += is_fast ? 1 : 0;
    }
  };

  /// Stays where it is, so counting a call needs no look-up.
  PlanCounter& counter_for(Kind kind, const Plan& plan, const Shape& shape);

  void count_warmup(Kind kind, Form form) { ++kinds_[kind].warmup[form]; }
  /// True the first time that the collective is left to the host for this reason.
  bool count_fallback(Kind kind, Form form, std::string_view reason, std::uint64_t calls = 1);

  Calls handled() const;
  bool has_handled(Kind kind) const;

  /// This process's, as a JSON object that can be added to those of the others.
  std::string counts() const;
  void attach_counts_of_all_ranks(std::string counts) { all_ranks_ = std::move(counts); }

  /// The reports then show it too.
  void attach(ProfileReport profile) { profile_ = std::move(profile); }

  std::string as_table(const JobSummary& job, const RunSummary& run) const;
  std::string as_json(const JobSummary& job, const RunSummary& run) const;

 private:
  using Tally = std::map<std::string, std::uint64_t, std::less<>>;
  struct OfKind {
    std::map<std::string, PlanCounter> plans;
    std::array<std::uint64_t, all_forms.size()> warmup{};
    std::array<Tally, all_forms.size()> fallbacks;
  };
  struct Row;

  /// One for each collective and form that was called.
  std::vector<Row> rows() const;

  std::array<OfKind, kind_count> kinds_;
  std::string all_ranks_;
  std::optional<ProfileReport> profile_;
};

}  // namespace openhcoll
