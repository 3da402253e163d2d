// The lab of a real job. Rank 0 searches, and tells the other ranks each turn that it wants timed.
#pragma once

#include <chrono>
#include <iosfwd>

#include "base/bytes.hpp"
#include "tools/bench/job.hpp"
#include "tools/tune/lab.hpp"

namespace openhcoll::tune {

class JobLab final : public Lab {
 public:
  /// `memory` holds the buffers of any turn. A rank that sees a wrong result tells `errors`.
  JobLab(bench::Job& job, Bytes memory, std::ostream& errors)
      : job_(job), memory_(memory), errors_(errors) {}

  // For rank 0.
  double time(const Setup& setup, const Turn& turn) override;
  double now() override;
  void dismiss_others();

  /// For the others: takes part in every turn, until it is dismissed.
  void assist();

 private:
  enum class Outcome { fine, left_to_host, wrong };
  struct Order {
    Turn turn;
    std::size_t rules_bytes = 0;  // 0 dismisses
  };

  void send(Order& order, std::string& rules);
  Outcome take(const Turn& turn, const std::string& rules, double& seconds);

  bench::Job& job_;
  Bytes memory_;
  std::ostream& errors_;
  std::uint64_t turns_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace openhcoll::tune
