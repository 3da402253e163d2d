#include "progress/engine.hpp"

#include <utility>

namespace openhcoll {
namespace {

/// A poll of the network takes about as long as this many spins.
constexpr std::uint64_t rounds_per_network_poll = 8;
/// The host's progress can take microseconds, so it gets one turn among this many idle rounds.
constexpr std::uint64_t rounds_per_host_turn = 32;

}  // namespace

Engine::Engine(Transports transports, Options options)
    : backoff_(options.spins), transports_(std::move(transports)), options_(std::move(options)) {
  fegetmode(&floating_point_mode_);
  if (options_.helper_runs_operations || transports_.network) {
    helper_ = std::make_unique<HelperThread>([this] { return help(); });
  }
}

void Engine::send(Transfer& transfer) {
  if (peer_of(transfer.peer) < 0) return transports_.network->send(transfer);
  if (transfer.audience_size != 0) transfer.peer = -1;
  for (int& destination : transfer.destinations()) destination = peer_of(destination);
  transports_.node->send(transfer);
}

void Engine::receive(Transfer& transfer) {
  if (peer_of(transfer.peer) < 0) return transports_.network->receive(transfer);
  transfer.peer = peer_of(transfer.peer);
  transports_.node->receive(transfer);
}

void Engine::run(Operation& operation, Task task, Lock& held) {
  if (transports_.network) fegetmode(&floating_point_mode_);
  operation.start(std::move(task));
  wait(operation, held);
}

void Engine::start(Operation& operation, Task task) {
  fegetmode(&floating_point_mode_);
  operation.start(std::move(task));
  operation.advance();
  if (operation.done()) return;
  started_.push(operation);
  if (options_.helper_runs_operations) helper_->alert();
}

void Engine::wait(Operation& operation, Lock& held) {
  // A started operation is left to `poll`, which takes it off the list when it ends.
  const bool is_mine = started_.find([&](auto& other) { return &other == &operation; }) == nullptr;
  for (std::uint64_t round = 0, idle_polls = 0; !operation.done();) {
    const bool moved = poll();
    if ((is_mine && operation.advance()) || moved) {
      round = idle_polls = 0;
      continue;
    }
    const bool polls_network = transports_.network && transports_.network->has_transfers();
    held.unlock();
    if (backoff_.pause(round)) attend_to_others(idle_polls);
    held.lock();
    round += polls_network ? rounds_per_network_poll : 1;
    ++idle_polls;
  }
}

bool Engine::poll() {
  polled_ = true;
  bool moved = transports_.node && transports_.node->poll();
  if (transports_.network && (transports_.network->has_transfers() || always_polls_network_)) {
    moved |= poll_network();
  }
  for (Operation* next = started_.front(); next != nullptr;) {
    Operation& operation = *std::exchange(next, next->next);
    if (!operation.advance()) continue;
    moved = true;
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
  return held && (!started_.empty() || always_polls_network_) && poll();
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
  const Lock held(lock_, std::try_to_lock);
  if (!held) return nothing;
  fesetmode(&floating_point_mode_);
  const bool has_operations = options_.helper_runs_operations && !started_.empty();
  bool moved = transports_.network && !network_polled_ && poll_network();
  if (has_operations && !polled_) moved |= poll();
  polled_ = network_polled_ = false;
  if (moved) return movement;
  return has_operations ? pending_work : nothing;
} catch (const std::exception& error) {
  options_.give_up(error.what());
  return HelperThread::Found::nothing;
}

void Engine::keep_polling_network() {
  const Lock held(lock_);
  always_polls_network_ = true;
}

void Engine::disconnect() {
  const Lock held(lock_);
  transports_.network->disconnect();
}

}  // namespace openhcoll
