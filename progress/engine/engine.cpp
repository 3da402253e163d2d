#include "progress/engine/engine.hpp"

#include <system_error>
#include <utility>

namespace openhcoll {
namespace {

/// A poll of the network can take microseconds.
constexpr std::uint64_t rounds_per_network_poll = 256;
constexpr int looks_before_polls = 256;
constexpr int most_polls_per_tick = 16;
constexpr std::uint64_t arrivals_of_a_stream = 16;
/// The first step of a shorter collective takes less time than waking a thread for it.
constexpr std::size_t shortest_block_handed_over = 32 * kib;

using std::chrono::microseconds;
using Sleep = ProgressThread::Sleep;

constexpr ProgressThread::Pace fallback_pace{.longest_brief_sleep = microseconds(1000)};
constexpr ProgressThread::Pace dedicated_pace{.spin = microseconds(2000),
                                              .longest_brief_sleep = microseconds(200)};

/// Then only a new connection or a full queue of the card needs a poll while the rank computes.
constexpr microseconds sleep_beside_rdma{1'000'000};

/// How long a short send waits for a peer before it is buffered. A peer that shares a core may just
/// be waiting to be scheduled.
constexpr microseconds backlog_delay_with_own_cores{100};
constexpr microseconds backlog_delay_with_shared_cores{5000};

/// For a counter that changes only under the lock, but is read without it.
void add_to(std::atomic<int>& counter, int change) {
  counter.store(counter.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
}

}  // namespace

Engine::Engine(Transports transports, Options options)
    : backoff_(options.spins), transports_(std::move(transports)), options_(std::move(options)) {
  if (transports_.node) {
    transports_.node->allow_backlog(
        {spins() ? backlog_delay_with_own_cores : backlog_delay_with_shared_cores,
         [this] { return begin_backlog(); }});
  }
  if (transports_.network) {
    transports_.network->leave_lock_with([this](const std::function<void()>& action) {
      const Unlocked unlocked(*this);
      action();
    });
  }
  const Lock until_complete(lock_);
  if (options_.progress != Progress::none || may_poll_network(Thread::progress_thread))
    start_progress_thread();
}

void Engine::start_progress_thread() {
  fegetmode(&floating_point_mode_);
  ProgressThread::Pace pace =
      options_.progress == Progress::dedicated ? dedicated_pace : fallback_pace;
  if (network_sends_by_itself_) pace.timed_sleep = sleep_beside_rdma;
  progress_thread_ =
      std::make_unique<ProgressThread>([this] { return tick_on_progress_thread(); }, pace,
                                       transports_.network ? transports_.network->events() : -1);
}

/// A peer must not depend on this rank's next call, so a backlog needs the progress thread.
bool Engine::begin_backlog() try {
  if (!progress_thread_) start_progress_thread();
  has_backlog_.store(true, std::memory_order_relaxed);
  keep_progress_thread_awake();
  return true;
} catch (const std::system_error&) {
  return false;
}

void Engine::send_backlog() {
  Lock held(lock_);
  for (std::uint64_t round = 0; has_backlog();) pause(round, poll(), held, nullptr);
}

void Engine::run(Operation& operation, Task task, Lock& held) {
  if (progress_thread_) fegetmode(&floating_point_mode_);
  if (has_backlog()) poll();
  operation.start(std::move(task));
  wait(operation, held);
}

/// A start never polls the network, since that may run the host's progress. Open MPI 4 hangs if its
/// progress comes between two calls of MPI_Comm_idup on only some ranks.
void Engine::start(Operation& operation, Task task, Demands demands) {
  fegetmode(&floating_point_mode_);
  if (has_backlog()) transports_.node->poll();
  const bool may_use_thread = options_.progress != Progress::none && !demands.calls_host;
  const bool hands_over = may_use_thread && options_.progress == Progress::dedicated &&
                          demands.longest_block >= shortest_block_handed_over;
  operation.runs_in_background = true;
  operation.schedule(std::move(task));
  if (!hands_over) operation.advance();
  if (operation.done()) return;
  add_started(operation, may_use_thread);
  if (hands_over) operation.ask_to_run();
  if (transports_.network) transports_.network->post_queued();
  if (!may_use_thread) return;
  started_lately_ = true;
  if (hands_over) polled_ = false;
  progress_thread_->alert(hands_over ? Sleep::none : Sleep::brief);
}

void Engine::defer(Operation& operation, const TaskSource& source, Demands demands) {
  const bool may_use_thread = options_.progress != Progress::none && !demands.calls_host;
  operation.runs_in_background = true;
  operation.schedule(source);
  add_started(operation, may_use_thread);
  operation.ask_to_run();
  if (progress_thread_) fegetmode(&floating_point_mode_);
  if (may_use_thread) keep_progress_thread_awake();
}

void Engine::add_started(Operation& operation, bool may_use_thread) {
  operation.run_queue = may_use_thread ? &runnable_ : &runnable_by_host_;
  add_to(started_, 1);
  if (may_use_thread) ++started_for_thread_;
}

void Engine::remove_started(Operation& operation) {
  if (std::exchange(operation.run_queue, nullptr) == &runnable_) --started_for_thread_;
  add_to(started_, -1);
}

void Engine::keep_progress_thread_awake() {
  started_lately_ = true;
  progress_thread_->alert(Sleep::brief);
}

bool Engine::withdraw(Operation& operation) {
  if (started_.load(std::memory_order_relaxed) != 1 || !operation.cancel()) return false;
  operation.run_queue->pop();
  operation.is_queued = false;
  remove_started(operation);
  return true;
}

void Engine::declare_done(Operation& operation) {
  operation.declare_done();
  report_if_watched(operation);
}

void Engine::wait(Operation& operation, Lock& held) {
  const bool is_mine = operation.run_queue == nullptr;  // a started one is left to `poll`
  for (std::uint64_t round = 0; !operation.done();) {
    const bool moved = poll();
    pause(round, (is_mine && operation.advance()) || moved, held, &operation);
  }
}

void Engine::watch(Operation& operation, void* watcher) {
  operation.watcher = watcher;
  if (operation.done()) report_if_watched(operation);
}

void Engine::report_if_watched(Operation& operation) {
  if (operation.watcher == nullptr) return;
  finished_.push(operation);
  has_finished_.store(true, std::memory_order_relaxed);
}

void* Engine::pop_finished() {
  const Lock held(lock_);
  Operation* operation = finished_.pop();
  has_finished_.store(!finished_.empty(), std::memory_order_relaxed);
  return operation != nullptr ? std::exchange(operation->watcher, nullptr) : nullptr;
}

void Engine::await_message(int from, Tag tag, Lock& held) {
  const bool is_remote = peer_of(from) < 0;
  Transport& transport =
      is_remote ? static_cast<Transport&>(*transports_.network) : *transports_.node;
  const int peer = is_remote ? from : peer_of(from);
  // A peer on a core of its own mostly answers sooner than one poll and one pause would end.
  for (int look = 0; look < looks_before_polls && !is_remote && spins(); ++look) {
    if (transport.probe(peer, tag)) return;
  }
  if (is_remote) add_to(network_listeners_, 1);
  for (std::uint64_t round = 0; !transport.probe(peer, tag);) pause(round, poll(), held, nullptr);
  if (is_remote) add_to(network_listeners_, -1);
}

/// Between two polls of a wait. `round` counts those in a row in which nothing has moved.
void Engine::pause(std::uint64_t& round, bool moved, Lock& held, const Operation* waited_for) {
  if (moved) {
    round = 0;
    return lock_.yield_to_waiter();
  }
  held.unlock();
  idle(round++);
  if (waited_for != nullptr) waited_for->note_idle();
  held.lock();
}

bool Engine::poll_on_hosts(Thread thread) {
  polled_ = true;
  const bool moved = poll_as(thread);
  if (has_backlog()) {
    has_backlog_.store(transports_.node->has_backlog(), std::memory_order_relaxed);
  }
  return moved;
}

bool Engine::poll_as(Thread thread) {
  bool moved = transports_.node && transports_.node->poll();
  if (transports_.network && (transports_.network->has_transfers() || network_listeners_ != 0) &&
      may_poll_network(thread)) {
    moved |= poll_network();
    if (network_sends_by_itself_) watch_unsent_messages();
  }
  if (!copies_.empty()) {
    copy_a_piece();
    moved = true;
  }
  if (!conditions_.empty()) moved |= poll_conditions();
  if (!runnable_.empty()) moved |= run_all(runnable_);
  if (thread != Thread::progress_thread && !runnable_by_host_.empty())
    moved |= run_all(runnable_by_host_);
  return moved;
}

bool Engine::run_all(Queue<Operation>& runnable) {
  bool moved = false;
  while (Operation* operation = runnable.pop()) {
    operation->is_queued = false;
    moved |= operation->advance();
    if (!operation->done()) continue;
    remove_started(*operation);
    report_if_watched(*operation);
  }
  return moved;
}

bool Engine::poll_network() {
  network_polled_ = true;
  return transports_.network->poll();
}

void Engine::watch_unsent_messages() {
  if (transports_.network->has_unsent_messages()) keep_progress_thread_awake();
}

bool Engine::try_poll() {
  if (started_.load(std::memory_order_relaxed) == 0 && network_listeners_ == 0 && !has_backlog()) {
    return false;
  }
  const Lock held(lock_, std::try_to_lock);
  if (held) return poll_on_hosts(Thread::hosts_in_hook);
  // The holder may be waiting for this core, and the host's loop may never give it up.
  std::this_thread::yield();
  return false;
}

/// A peer may depend on the host's traffic with this rank, which must then move at the host's own
/// speed. Or it may lack the tail of a message that the network has accepted but not yet written
/// out.
void Engine::progress_host_and_network(std::uint64_t round) {
  drive_host();
  const bool has_network = may_poll_network(Thread::progress_thread);
  if ((!has_network && background_polls_.empty()) || round % rounds_per_network_poll != 0) return;
  const Lock held(lock_, std::try_to_lock);
  if (!held) return;
  if (has_network) poll_network();
  for (const std::function<void()>& poll : background_polls_) poll();
}

void Engine::poll_in_background(std::function<void()> poll) {
  const Lock held(lock_);
  background_polls_.push_back(std::move(poll));
  if (!progress_thread_) start_progress_thread();
  progress_thread_->alert(Sleep::timed);
}

/// Even with no operation left, the network may hold bytes that a peer waits for. They must not
/// depend on this rank's next call, which may be an hour away.
ProgressThread::TickResult Engine::tick_on_progress_thread() try {
  using enum ProgressThread::TickResult;
  if (lock_.is_wanted()) return locked_out;
  const Lock held(lock_, std::try_to_lock);
  if (!held) return locked_out;
  fesetmode(&floating_point_mode_);

  const bool has_work =
      started_for_thread_ != 0 || (has_backlog() && transports_.node->has_backlog());
  const bool is_polled_elsewhere = std::exchange(polled_, false);
  const bool was_in_use = network_polled_;
  bool moved = has_work && !is_polled_elsewhere && poll_as(Thread::progress_thread);
  bool is_receiving = false;
  const bool has_network = may_poll_network(Thread::progress_thread);
  if (has_network && !network_polled_) {
    const std::uint64_t arrivals = transports_.network->arrivals();
    for (int polls = 0; polls < most_polls_per_tick && poll_network(); ++polls) moved = true;
    is_receiving = transports_.network->arrivals() - arrivals >= arrivals_of_a_stream;
  }
  network_polled_ = false;
  for (const std::function<void()>& poll : background_polls_) poll();

  const bool had_work = std::exchange(started_lately_, false);
  if (is_receiving) return movement;       // a peer runs ahead, and would stall on full buffers
  if (has_work && moved) return movement;  // a stray heartbeat is no reason to stay awake
  if (has_work && !is_polled_elsewhere) return pending_work;
  if (has_work || had_work) return polled_elsewhere;
  if (has_network && transports_.network->has_unsent_messages()) return pending_work;
  if (!background_polls_.empty()) return unwatched_events;
  if (!has_network) return nothing;
  return !was_in_use && transports_.network->arm() ? nothing : unwatched_events;
} catch (const std::exception& error) {
  options_.fatal(error.what());
  return ProgressThread::TickResult::nothing;
}

void Engine::begin_leaving() {
  const Lock held(lock_);
  transports_.network->begin_leaving();
  add_to(network_listeners_, 1);
}

void Engine::disconnect() {
  const Lock held(lock_);
  transports_.network->disconnect();
}

}  // namespace openhcoll
