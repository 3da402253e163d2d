#pragma once

#include <cfenv>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "progress/engine/backoff.hpp"
#include "progress/engine/progress_thread.hpp"
#include "progress/engine/spin_lock.hpp"
#include "progress/operation.hpp"
#include "progress/transport/network.hpp"

namespace openhcoll {

/// The ways that this process reaches the others.
struct Transports {
  std::shared_ptr<void> memory;         // what `node` works in
  std::unique_ptr<NodeTransport> node;  // null if it shares memory with nobody
  std::shared_ptr<Network> network;     // null if nobody needs it, or it failed
  std::vector<int> peer_of_process;     // each process's number in `node`, or -1
};

/// Keeps a process's operations moving, whoever happens to be waiting: a call of ours, the host MPI
/// through its progress hook, or the progress thread. One lock guards everything in it.
class Engine final : public PointToPoint, Immovable {
 public:
  /// What the progress thread does about started operations.
  enum class Progress {
    none,       // the host's progress hook drives them
    fallback,   // for a host without one: it polls often enough that nothing hangs
    dedicated,  // it runs them at full speed
  };
  struct Options {
    int spins = 0;
    bool host_has_hook = false;
    Progress progress = Progress::none;
    std::function<void()> drive_host;
    /// For a failure on the progress thread. It does not return, or enter the host.
    std::function<void(const std::string&)> fatal;
  };
  using Lock = std::unique_lock<SpinLock>;

  /// What decides on which thread a started operation runs.
  struct Demands {
    std::size_t longest_block = 0;
    bool calls_host = false;
  };

  /// Releases the lock for a while, in the middle of a task. Other threads may then complete the
  /// operation's transfers, but they leave its task alone.
  class Unlocked : Immovable {
   public:
    explicit Unlocked(Engine& engine) : lock_(engine.lock_) { lock_.unlock(); }
    ~Unlocked() { lock_.lock(); }

   private:
    SpinLock& lock_;
  };

  Engine(Transports transports, Options options);

  [[nodiscard]] Lock lock() { return Lock(lock_); }
  [[nodiscard]] Lock try_lock() { return {lock_, std::try_to_lock}; }

  // These need the lock.

  void send(Transfer& transfer) override;
  void receive(Transfer& transfer) override;
  void copy(Pending& batch, std::byte* to, ConstBytes from) override;
  void poll_until(Pending& batch, std::function<bool()> is_done) override;
  std::size_t try_send(std::span<const int> to, Tag tag, ConstBytes message) override;
  bool try_receive(int from, Tag tag, Bytes into, const Combine& combine) override;
  bool try_receive_pieces(int from, Tag tag, Bytes& into, Combine& combine) override;
  bool can_multicast_to(int process) const override { return peer_of(process) >= 0; }

  /// Runs a task that only this thread may run, to its end.
  void run(Operation& operation, Task task, Lock& held);
  /// Starts a task that any poll may continue.
  void start(Operation& operation, Task task, Demands demands);
  /// The same for a task whose first step waits anyway. It begins at the next poll.
  void defer(Operation& operation, const TaskSource& source, Demands demands);
  /// Takes a deferred operation out of the engine, if it has not begun and is the only one.
  bool withdraw(Operation& operation);
  /// Ends a withdrawn operation.
  void declare_done(Operation& operation);
  void wait(Operation& operation, Lock& held);
  /// Makes `take_finished` return `watcher` once the operation is done.
  void watch(Operation& operation, void* watcher);
  /// Says whether anything happened.
  bool poll() { return poll_on_hosts(Thread::hosts); }

  /// Waits for as long as more polls could make `try_receive` succeed.
  void await_message(int from, Tag tag, Lock& held);

  // These do not.

  /// A poll for the host's hook: it gives up if the engine is in use.
  bool try_poll();

  /// The watcher of an operation that is done, or null.
  void* take_finished() {
    return has_finished_.load(std::memory_order_relaxed) ? pop_finished() : nullptr;
  }

  /// While short sends wait in a backlog, the progress thread may be using shared memory. Only a
  /// poll by a thread of the host's makes this false again.
  bool has_backlog() const { return has_backlog_.load(std::memory_order_relaxed); }
  /// For the end of the job.
  void send_backlog();

  /// What to do after `round` rounds in a row in which nothing happened.
  void idle(std::uint64_t round) {
    backoff_.pause(round);
    if (round >= rounds_before_host_progress_) progress_host_and_network(round);
  }
  /// False where a peer may be waiting for this core.
  bool spins() const { return options_.spins != 0; }
  void drive_host() const { options_.drive_host(); }

  /// For another library that may owe a peer something: idle waits and the progress thread call
  /// `poll` now and then, under the lock. Only before any collective. Throws std::system_error.
  void poll_in_background(std::function<void()> poll);

  /// For the end of the job, when peers need answers although this rank has nothing in flight.
  void begin_leaving();
  void disconnect();

  /// Returns 0, or the system's error number.
  int bind_progress_thread(std::span<const int> cpus) {
    return progress_thread_ ? progress_thread_->bind(cpus) : 0;
  }

  /// If not, only blocking collectives may use the network.
  bool polls_network_in_background() const {
    return network_callers_ == Network::Callers::any_thread ||
           (network_callers_ == Network::Callers::host_threads && options_.host_has_hook);
  }

  // Either may be null.
  NodeTransport* node_transport() const { return transports_.node.get(); }
  Network* network() const { return transports_.network.get(); }

  int peer_of(int process) const { return transports_.peer_of_process[process]; }

 private:
  enum class Thread { hosts, hosts_in_hook, progress_thread };
  struct Condition {
    std::function<bool()> is_done;
    Transfer* transfer;
  };

  Network& network_for_transfer();
  [[gnu::noinline]] std::size_t try_multicast(std::span<const int> to, Tag tag, ConstBytes message);
  void keep_progress_thread_awake();
  bool poll_conditions();
  void start_progress_thread();
  bool begin_backlog();
  void add_started(Operation& operation, bool may_use_thread);
  void remove_started(Operation& operation);
  bool run_all(Queue<Operation>& runnable);
  void report_if_watched(Operation& operation);
  void* pop_finished();
  bool poll_as(Thread thread);
  bool poll_on_hosts(Thread thread);
  bool may_poll_network(Thread thread) const {
    return network_callers_ == Network::Callers::any_thread || thread == Thread::hosts ||
           (network_callers_ == Network::Callers::host_threads && thread == Thread::hosts_in_hook);
  }
  bool poll_network();
  void watch_unsent_messages();
  void copy_a_piece();
  void pause(std::uint64_t& round, bool moved, Lock& held, const Operation* waited_for);
  void progress_host_and_network(std::uint64_t round);
  ProgressThread::TickResult tick_on_progress_thread();

  SpinLock lock_;
  Backoff backoff_;
  Transports transports_;
  Options options_;
  Network::Callers network_callers_ =
      transports_.network ? transports_.network->callers() : Network::Callers::blocking_calls;
  bool network_sends_by_itself_ = transports_.network && transports_.network->sends_by_itself();
  /// A call of the host's progress would delay the end of a wait that lasts only as long as a
  /// message takes. Over a network that is more rounds, unless each of them yields the core.
  std::uint64_t rounds_before_host_progress_ = transports_.network && spins() ? 64 : 8;
  std::atomic<int> started_ = 0;  // changed under the lock
  int started_for_thread_ = 0;    // those of them that the progress thread may run
  Queue<Operation> runnable_;     // by any thread
  Queue<Operation> runnable_by_host_;
  Queue<Operation> finished_;  // and watched
  std::atomic<bool> has_finished_ = false;
  std::atomic<bool> has_backlog_ = false;
  Queue<Transfer> copies_;
  std::vector<Condition> conditions_;
  std::vector<std::function<void()>> background_polls_;
  std::atomic<int> network_listeners_ = 0;  // they want it polled although no transfer is in flight
  // Since the progress thread's last tick. It does not poll what another thread has polled.
  bool polled_ = false;
  bool network_polled_ = false;
  bool started_lately_ = false;
  femode_t floating_point_mode_{};  // the caller's, so that the progress thread rounds as it would
  std::unique_ptr<ProgressThread> progress_thread_;  // last, so that it stops first
};

}  // namespace openhcoll
