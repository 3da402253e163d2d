#include "tools/sim/trial.hpp"

#include <simgrid/actor.h>
#include <simgrid/barrier.h>
#include <simgrid/engine.h>
#include <sys/mman.h>
#include <unistd.h>

#include <limits>
#include <map>
#include <memory>
#include <numeric>

#include "algos/communicator_state.hpp"
#include "algos/patterns/cache.hpp"
#include "base/hash.hpp"
#include "runtime/config/rules/config_error.hpp"
#include "runtime/config/rules/notation.hpp"
#include "runtime/config/rules/selector.hpp"
#include "tools/sim/charges.hpp"
#include "tools/sim/link_queues.hpp"
#include "tools/sim/point_to_point.hpp"

namespace openhcoll::sim {
namespace {

constexpr double seconds_late = 1;
constexpr int rotated_roots = 3;

/// In memory shared with the parent process. The simulated ranks run on one thread, so it needs no
/// lock.
struct SharedResults {
  int finished = 0;
  int wrong = 0;
  bool has_lost = false;
  double seconds = 0;  // of all timed calls
  double last_entry = 0;
  double first_exit = std::numeric_limits<double>::max();
  Traffic traffic;

  static void* operator new(std::size_t bytes) {
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    return memory;
  }
  static void operator delete(void* memory, std::size_t bytes) { munmap(memory, bytes); }
};

std::vector<int> nodes_of_ranks(const Job& job) {
  std::vector<int> nodes(job.ranks);
  for (int rank = 0; rank < job.ranks; ++rank) nodes[rank] = rank / job.ranks_per_node;
  return nodes;
}

/// Spread over the job, and over the places in a node.
std::vector<int> roots_of(const Job& job, Kind kind) {
  if (job.root || !has_root(family_of(kind))) return {job.root.value_or(0)};
  std::vector<int> roots(rotated_roots);
  for (int i = 0; i < rotated_roots; ++i)
    roots[i] = (i * job.ranks / rotated_roots + i) % job.ranks;
  return roots;
}

class Trial {
 public:
  Trial(const Platform& platform, const Job& job, Cell cell, Contender contender)
      : platform_(platform), job_(job), cell_(cell), contender_(contender) {}

  void simulate() const;
  void run_rank(int rank);
  Outcome outcome(const std::string& failure);

 private:
  /// The call under way.
  struct Lap {
    std::optional<double> start;  // none outside a timed call
    double end = 0;
    bool has_set_up = false;
    Traffic traffic;
  };

  Layout layout_of(int rank) const {
    std::vector<int> processes(job_.ranks);
    std::iota(processes.begin(), processes.end(), 0);
    return {std::move(processes), rank, node_of_rank_, nullptr,
            job_.knows_switches ? platform_.switch_of_node() : std::span<const int>()};
  }
  const Plan& plan_for(const Shape& shape);

  using Collective = std::function<Traffic(Workload&)>;
  void measure(int rank, const Collective& collective);
  bool time_call(int rank, Workload& workload, const Collective& collective);
  void check_barrier(int rank, const Collective& barrier);
  void wait_for_all();
  void give_up_if_lost() const;

  const Platform& platform_;
  const Job& job_;
  Cell cell_;
  Contender contender_;
  std::vector<int> node_of_rank_ = nodes_of_ranks(job_);
  std::vector<int> roots_ = roots_of(job_, cell_.kind);
  Processors processors_{job_.costs, node_of_rank_};
  Lap lap_;
  int timed_calls_ = 0;
  Listeners listeners_{[this] {
                         wait_for_room_in_card(job_.ranks_per_node);
                         give_up_if_lost();
                       },
                       [this] { lap_.has_set_up = true; }};
  sg_bar_t all_ranks_ = nullptr;
  std::map<int, Plan> plans_;  // by the size of the rank's node
  std::unique_ptr<SharedResults> results_ = std::make_unique<SharedResults>();
};

Trial* running_trial = nullptr;  // only in the child

void Trial::simulate() const {
  std::string hosts;
  for (const int node : node_of_rank_) hosts += platform_.host_of(node) + '\n';
  const MemoryFile host_file(hosts);

  const bool is_selector = contender_.name != ours && contender_.name != best_single;
  std::vector<std::string> settings =
      network_settings(job_.costs.eager_limit, job_.simgrid_settings);
  settings.insert(
      settings.end(),
      {"smpi/simulate-computation:no", "smpi/privatization:no", "contexts/stack-size:256",
       "smpi/hostfile:" + host_file.path(), "smpi/np:" + std::to_string(job_.ranks),
       "smpi/coll-selector:" + std::string(is_selector ? contender_.name : "default")});
  if (!contender_.algorithm.empty() && contender_.algorithm != nonempty_pairs) {
    const bool is_reduce_scatter = family_of(cell_.kind) == Family::reduce_scatter;
    settings.push_back("smpi/" +
                       std::string(is_reduce_scatter ? "reduce_scatter" : name_of(cell_.kind)) +
                       ":" + std::string(contender_.algorithm));
  }
  settings.insert(settings.end(), job_.simgrid_settings.begin(), job_.simgrid_settings.end());

  std::vector<std::string> words{"hcoll-sim", "--log=root.threshold:error", "--log=root.fmt:%m%n"};
  for (const std::string& setting : settings) words.push_back("--cfg=" + setting);
  words.push_back(platform_.path());
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  // With no name, the program that SimGrid loads is this one.
  smpi_main("", static_cast<int>(words.size()), arguments.data());
}

const Plan& Trial::plan_for(const Shape& shape) {
  const auto [entry, is_new] = plans_.try_emplace(shape.on_my_node);
  if (is_new) {
    const std::size_t bytes = rules_see_size(cell_.kind) ? cell_.bytes : 0;
    // There is no host to leave a call to, so such rules are passed over.
    entry->second = explain_plan(job_.rules, cell_.kind, shape, {.internal = true}, {}, bytes).plan;
  }
  return entry->second;
}

/// It sends no message, and releases all ranks at one instant.
void Trial::wait_for_all() {
  if (all_ranks_ == nullptr) all_ranks_ = sg_barrier_init(job_.ranks);
  sg_barrier_wait(all_ranks_);
}

void Trial::give_up_if_lost() const {
  if (!contender_.microseconds_to_beat || !lap_.start || lap_.has_set_up) return;
  const double seconds = results_->seconds + simgrid_get_clock() - *lap_.start;
  // One root may be slower than the mean, but not by half.
  const double calls = std::min(1.5 * (timed_calls_ + 1), static_cast<double>(roots_.size()));
  if (1e6 * seconds <= calls * *contender_.microseconds_to_beat) return;
  results_->has_lost = true;
  _exit(0);
}

/// The last rank comes late, by far longer than a barrier takes.
void Trial::check_barrier(int rank, const Collective& barrier) {
  Workload nothing(cell_, job_.ranks, rank, 0);
  if (rank == job_.ranks - 1) sg_actor_sleep_for(seconds_late);
  results_->last_entry = std::max(results_->last_entry, simgrid_get_clock());
  barrier(nothing);
  results_->first_exit = std::min(results_->first_exit, simgrid_get_clock());
}

/// False, on all ranks, if the call does not count because a model has set itself up in it.
bool Trial::time_call(int rank, Workload& workload, const Collective& collective) {
  workload.reset();
  wait_for_all();
  const double start = simgrid_get_clock();
  lap_.start = start;
  constexpr unsigned steps = 1000;
  const double late = static_cast<double>(scrambled(rank + 1) % (steps + 1)) / steps;
  sg_actor_sleep_for(1e-6 * job_.microseconds_late * late);
  const Traffic traffic = collective(workload);
  processors_.catch_up(rank);
  lap_.traffic += traffic;
  lap_.end = simgrid_get_clock();

  wait_for_all();
  const Lap lap = lap_;
  wait_for_all();
  if (rank != 0) return !lap.has_set_up;
  lap_ = {};
  if (lap.has_set_up) return false;
  ++timed_calls_;
  results_->seconds += lap.end - start;
  results_->traffic += lap.traffic;
  return true;
}

void Trial::measure(int rank, const Collective& collective) {
  bool is_right = true;
  for (const int root : roots_) {
    Workload workload(cell_, job_.ranks, rank, root);
    for (bool counts = false; !counts;) counts = time_call(rank, workload, collective);
    is_right = is_right && workload.is_right();
  }
  if (cell_.kind == OPENHCOLL_BARRIER) check_barrier(rank, collective);
  if (!is_right) ++results_->wrong;
  ++results_->finished;
}

void Trial::run_rank(int rank) {
  if (rank == 0) queue_eager_messages(job_.costs.eager_limit, job_.simgrid_settings);
  begin_charging(rank, processors_, listeners_);
  if (contender_.name != ours) {
    return measure(rank, [&](Workload& workload) {
      contender_.algorithm == nonempty_pairs ? workload.exchange_nonempty_blocks()
                                             : workload.run_in_simgrid();
      return Traffic{};
    });
  }

  const Layout layout = layout_of(rank);
  SimulatedPointToPoint network(layout, platform_.switch_of_node());
  PatternCache patterns;
  measure(rank, [&](Workload& workload) {
    Call call = workload.call();
    call.patterns = &patterns;
    // An alltoallv runs as it does once earlier calls have shown whether it is dense: it is taken
    // for dense without a history, and for sparse with an empty one.
    CommunicatorState history;
    if (cell_.is_sparse) call.history = &history;
    Operation operation(network, Tag{});
    operation.start(plan_for(layout.shape()).run(Team(operation, layout), call));
    return network.finish(operation);
  });
}

Outcome Trial::outcome(const std::string& failure) {
  const SharedResults& results = *results_;
  const std::size_t calls = roots_.size();
  const Traffic traffic{results.traffic.messages / calls, results.traffic.bytes / calls,
                        results.traffic.bytes_between_switches / calls};
  Outcome outcome{contender_.name, failure, {}, traffic, std::string(contender_.algorithm)};
  if (contender_.name == ours) outcome.plan = describe(plan_for(layout_of(0).shape()));
  if (!failure.empty()) return outcome;
  if (results.has_lost) {
    outcome.failure = "given up";
  } else if (results.finished != job_.ranks) {
    outcome.failure = "deadlock";
  } else if (results.wrong != 0) {
    outcome.failure = "wrong result on " + std::to_string(results.wrong) + " of the ranks";
  } else if (cell_.kind == OPENHCOLL_BARRIER && results.first_exit < results.last_entry) {
    outcome.failure = "a rank left before all had arrived";
  } else {
    outcome.microseconds = 1e6 * results.seconds / static_cast<double>(calls);
  }
  return outcome;
}

}  // namespace

Outcome run_trial(const Platform& platform, const Job& job, Cell cell, Contender contender,
                  const ChildLimits& limits) {
  Trial trial(platform, job, cell, contender);
  const auto simulate = [&] {
    running_trial = &trial;
    trial.simulate();
    running_trial = nullptr;
  };
  return trial.outcome(run_in_child(simulate, limits).failure);
}

void check_simgrid_settings(const Platform& platform, const Job& job) {
  if (job.simgrid_settings.empty()) return;
  const Job alone{.ranks = 1, .ranks_per_node = 1, .simgrid_settings = job.simgrid_settings};
  const Outcome outcome = run_trial(platform, alone, {OPENHCOLL_BARRIER, 0}, {ours}, {});
  if (!outcome.failure.empty()) throw ConfigError("SimGrid refuses --cfg: " + outcome.failure);
}

bool is_simulated_rank() { return running_trial != nullptr; }

int run_rank() {
  MPI_Init(nullptr, nullptr);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  running_trial->run_rank(rank);
  MPI_Finalize();
  return 0;
}

}  // namespace openhcoll::sim
