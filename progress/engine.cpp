#include "progress/engine.hpp"

#include <utility>

namespace openhcoll {
namespace {

/// The host's progress can take microseconds, so it gets one turn among this many idle rounds.
constexpr std::uint64_t rounds_per_host_turn = 32;
constexpr int most_polls_in_a_turn = 16;
/// The first step of a shorter collective takes less time than waking a thread for it.
constexpr std::size_t shortest_block_handed_over = 32 * kib;

using std::chrono::microseconds;
using Rest = HelperThread::Rest;

constexpr HelperThread::Pace stand_in_pace{.longest_nap = microseconds(1000)};
constexpr HelperThread::Pace offload_pace{.spin = microseconds(2000),
                                          .longest_nap = microseconds(200)};

}  // namespace

Engine::Engine(Transports transports, Options options)
    : backoff_(options.spins), transports_(std::move(transports)), options_(std::move(options)) {
  fegetmode(&floating_point_mode_);
  if (options_.help == Help::none && !transports_.network) return;
  const Lock until_complete(lock_);
  helper_ = std::make_unique<HelperThread>(
      [this] { return help(); }, options_.help == Help::offload ? offload_pace : stand_in_pace,
      transports_.network ? transports_.network->worker()->events() : -1);
}

void Engine::send(Transfer& transfer) {
  if (peer_of(transfer.peer) < 0) return network_for_transfer().send(transfer);
  if (transfer.audience_size != 0) transfer.peer = -1;
  for (int& destination : transfer.destinations()) destination = peer_of(destination);
  transports_.node->send(transfer);
}

void Engine::receive(Transfer& transfer) {
  if (peer_of(transfer.peer) < 0) return network_for_transfer().receive(transfer);
  transfer.peer = peer_of(transfer.peer);
  transports_.node->receive(transfer);
}

void Engine::copy(Pending& batch, std::byte* to, ConstBytes from) {
  Transfer& transfer = batch.operation().new_transfer(batch, 0, -1, {to, from.size()});
  transfer.source = from.data();
  copies_.push(transfer);
}

void Engine::copy_a_piece() {
  Transfer& copy = *copies_.front();
  copy.deliver(
      {copy.source + copy.moved, std::min(copy.data.size() - copy.moved, longest_copy_at_once)});
  if (copy.moved == copy.data.size()) copies_.pop()->complete();
}

void Engine::run(Operation& operation, Task task, Lock& held) {
  if (transports_.network) fegetmode(&floating_point_mode_);
  operation.start(std::move(task));
  wait(operation, held);
}

void Engine::start(Operation& operation, Task task, Demands demands) {
  fegetmode(&floating_point_mode_);
  const bool is_helped = options_.help != Help::none && !demands.calls_host;
  const bool hands_over = is_helped && options_.help == Help::offload &&
                          demands.longest_block >= shortest_block_handed_over;
  operation.calls_host = demands.calls_host;
  operation.may_be_left_alone = true;
  operation.schedule(std::move(task));
  if (!hands_over) operation.advance();
  if (operation.done()) return;
  started_.push(operation);
  if (!is_helped) return;
  started_lately_ = true;
  if (hands_over) polled_ = false;
  helper_->alert(hands_over ? Rest::none : Rest::nap);
}

void Engine::defer(Operation& operation, Task task) {
  operation.may_be_left_alone = true;
  operation.schedule(std::move(task));
  started_.push(operation);
  if (helper_) fegetmode(&floating_point_mode_);
  if (options_.help != Help::none) keep_helper_awake();
}

void Engine::keep_helper_awake() {
  started_lately_ = true;
  helper_->alert(Rest::nap);
}

bool Engine::withdraw(Operation& operation) {
  const bool is_alone = started_.front() == &operation && operation.next == nullptr;
  if (!is_alone || !operation.call_off()) return false;
  started_.pop();
  return true;
}

void Engine::wait(Operation& operation, Lock& held) {
  // A started operation is left to `poll`, which takes it off the list when it ends.
  const bool is_mine = started_.find([&](auto& other) { return &other == &operation; }) == nullptr;
  for (std::uint64_t round = 0; !operation.done();) {
    const bool moved = poll();
    pause(round, (is_mine && operation.advance()) || moved, held, &operation);
  }
}

void Engine::await_arrival(const ucx::Transport::Peer& from, Tag tag, Lock& held) {
  ++network_listeners_;
  for (std::uint64_t round = 0; from.inbox.find_held(tag) == nullptr;) {
    pause(round, poll(), held, nullptr);
  }
  --network_listeners_;
}

/// Between two polls of a wait. `round` counts those in a row in which nothing has moved.
void Engine::pause(std::uint64_t& round, bool moved, Lock& held, const Operation* waited_for) {
  if (moved) {
    round = 0;
    return lock_.give_way();
  }
  held.unlock();
  idle(round++);
  if (waited_for != nullptr) waited_for->note_idle();
  held.lock();
}

bool Engine::poll() {
  polled_ = true;
  return poll_as(Thread::hosts);
}

bool Engine::poll_as(Thread thread) {
  bool moved = transports_.node && transports_.node->poll();
  if (transports_.network && (transports_.network->has_transfers() || network_listeners_ != 0)) {
    moved |= poll_network();
  }
  if (!copies_.empty()) {
    copy_a_piece();
    moved = true;
  }
  for (Operation* next = started_.front(); next != nullptr;) {
    Operation& operation = *next;
    if (thread == Thread::hosts || !operation.calls_host) moved |= operation.advance();
    next = operation.next;  // only now: the list can change while a host's op runs
    if (operation.done()) started_.remove(operation);
  }
  return moved;
}

bool Engine::poll_network() {
  network_polled_ = true;
  return transports_.network->poll();
}

bool Engine::try_poll() {
  const Lock held(lock_, std::try_to_lock);
  if (held) return (!started_.empty() || network_listeners_ != 0) && poll();
  // The holder may be waiting for this core, and the host's loop may never give it up.
  std::this_thread::yield();
  return false;
}

/// A peer may be stuck behind a message of the host's, or behind the tail of one of ours that UCX
/// has accepted but not yet written out.
void Engine::attend_to_others(std::uint64_t round) {
  if (round % rounds_per_host_turn != rounds_per_host_turn - 1) return;
  drive_host();
  if (!transports_.network) return;
  if (const Lock held(lock_, std::try_to_lock); held) poll_network();
}

/// Even with no operation left, UCX may hold bytes that a peer waits for. They must not depend on
/// this rank's next call, which may be an hour away.
HelperThread::Found Engine::help() try {
  using enum HelperThread::Found;
  if (lock_.is_wanted()) return locked_out;
  const Lock held(lock_, std::try_to_lock);
  if (!held) return locked_out;
  fesetmode(&floating_point_mode_);

  const auto may_run = [](const Operation& operation) { return !operation.calls_host; };
  const bool has_work = options_.help != Help::none && started_.find(may_run) != nullptr;
  const bool is_attended = std::exchange(polled_, false);
  const bool was_in_use = network_polled_;
  bool moved = has_work && !is_attended && poll_as(Thread::helper);
  if (transports_.network && !network_polled_) {
    for (int polls = 0; polls < most_polls_in_a_turn && poll_network(); ++polls) moved = true;
  }
  network_polled_ = false;

  const bool had_work = std::exchange(started_lately_, false);
  if (has_work && moved) return movement;  // a stray heartbeat is no reason to stay awake
  if (has_work && !is_attended) return pending_work;
  if (has_work || had_work) return attended_work;
  if (!transports_.network) return nothing;
  if (transports_.network->is_sending_copies()) return pending_work;
  return !was_in_use && transports_.network->worker()->arm() ? nothing : loose_ends;
} catch (const std::exception& error) {
  options_.give_up(error.what());
  return HelperThread::Found::nothing;
}

void Engine::keep_polling_network() {
  const Lock held(lock_);
  ++network_listeners_;
}

void Engine::disconnect() {
  const Lock held(lock_);
  transports_.network->disconnect();
}

}  // namespace openhcoll
