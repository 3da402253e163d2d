#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "hierarchy/switches.hpp"
#include "progress/engine/engine.hpp"
#include "runtime/bootstrap/agreement.hpp"
#include "runtime/bootstrap/failure_detector.hpp"
#include "runtime/core/known_groups.hpp"
#include "runtime/host/host.hpp"
#include "runtime/memory/registry/driver_watch.hpp"
#include "runtime/monitor/recording.hpp"
#include "runtime/monitor/statistics.hpp"
#include "runtime/monitor/termination.hpp"

namespace openhcoll {

class Context;
class Diagnosis;
struct Wiring;

/// One process's share of a job: the settings, the transports, and everything that contexts have in
/// common. The engine's lock also guards the statistics, the plans and the list of contexts.
class Runtime : Immovable {
 public:
  /// Both are collective.
  Runtime(Host host, const Agreement& agreement);
  void finalize();

  ~Runtime();

  /// Writes this rank's reports, for a job that is about to end without `finalize`. Any thread may
  /// call it, with or without the engine's lock.
  void report_early_end(const char* end);
  const std::string& statistics_so_far();

  /// If not, it has failed on all processes and can only be destroyed.
  bool has_started() const { return world_ != nullptr; }

  const Host& host() const { return host_; }
  const Settings& settings() const { return settings_; }
  const JobSummary& summary() const { return summary_; }
  Engine& engine() const { return *engine_; }
  Statistics& statistics() { return statistics_; }
  /// Null unless a switch asks for one.
  Diagnosis* diagnosis() const { return diagnosis_.get(); }
  /// Null without HCOLL_RECORD.
  Recording* recording() const { return recording_.get(); }
  bool watches_host_calls() const { return diagnosis_ != nullptr || recording_ != nullptr; }
  const Services& services() const { return services_; }
  Context& world() const { return *world_; }

  const std::string& description();
  /// No request may exist.
  void replace_rules(Rules rules);

  Context& adopt(std::unique_ptr<Context> context);
  void destroy(Context& context);

  /// Null if the processes cannot reach each other. All of them get the same answer.
  std::shared_ptr<Group> make_group(std::vector<int> processes, int rank);

  /// One of our own collectives, on plain bytes and outside the statistics.
  void run_internally(Group& group, Tag tag, Kind kind, Call call);

  /// An identity that no other process of the job makes.
  Tag new_identity();

  /// While a request is active, its transfers need polling, so no call may wait on the fast path.
  int active_requests = 0;
  /// Each holds on to its plan, active or not.
  std::atomic<int> prepared_requests = 0;

  /// Whether several threads may call the runtime at once.
  bool is_concurrent() const { return host_.table().concurrent != 0; }
  bool surely_has_no_gpu() const { return gpu_driver_.is_surely_absent(); }
  bool surely_has_no_gpu(const Engine::Lock& held) const {
    return gpu_driver_.is_surely_absent(held);
  }
  /// The same on all processes; see gpu_routing.hpp.
  bool has_gpus_for_host() const { return has_gpus_for_host_; }
  bool has_work_in_background() const { return active_requests != 0 || engine_->has_backlog(); }
  void look_for_gpu_driver() { gpu_driver_.look(*engine_); }

 private:
  bool start_threads(Wiring wiring);
  void start_wanted_services(std::uint64_t job);
  Layout layout_of(std::vector<int> processes, int rank) const;
  void prepare_reports();
  void report_at_finalize();
  void report_statistics(const char* end) const;
  RunSummary summary_of_run(const char* end) const;

  Host host_;
  DriverWatch gpu_driver_{is_concurrent()};
  bool has_gpus_for_host_ = false;
  Settings settings_;
  Localities localities_;
  Conditions conditions_;
  std::vector<int> node_of_process_;
  Switches switches_;
  Tag next_identity_;
  Tag next_service_tag_;
  Tag finalize_tag_;  // of the barriers at the end
  JobSummary summary_;
  std::optional<std::size_t> slot_bytes_;  // of shared memory
  std::size_t longest_eager_ = 0;
  std::string description_;
  Statistics statistics_;
  std::map<std::tuple<int, int, int, int, bool, bool>, PlanCache> plan_caches_;  // by shape
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<FailureDetector> failure_detector_;  // null if there is nobody to watch
  KnownGroups groups_;
  Services services_;
  std::unordered_map<const Context*, std::unique_ptr<Context>> contexts_;
  Context* world_ = nullptr;
  std::unique_ptr<Diagnosis> diagnosis_;
  std::unique_ptr<Recording> recording_;
  Nanoseconds started_ = 0;
  std::string statistics_so_far_;
  std::atomic_flag has_reported_;
  std::optional<TerminationWatch> termination_watch_;  // last, so that it stops first
};

}  // namespace openhcoll
