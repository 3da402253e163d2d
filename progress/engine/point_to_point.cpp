// The engine as the point-to-point layer: it hands each message to the transport that reaches its
// peer, and keeps the local work that a transfer can stand for.
#include <algorithm>

#include "progress/engine/engine.hpp"

namespace openhcoll {

void Engine::send(Transfer& transfer) {
  if (peer_of(transfer.peer) < 0) return network_for_transfer().send(transfer);
  if (transfer.multicast_size != 0) transfer.peer = -1;
  for (int& destination : transfer.destinations()) destination = peer_of(destination);
  transports_.node->send(transfer);
}

void Engine::receive(Transfer& transfer) {
  if (peer_of(transfer.peer) < 0) return network_for_transfer().receive(transfer);
  transfer.peer = peer_of(transfer.peer);
  transports_.node->receive(transfer);
}

/// The network may queue bytes that only a later poll sends, so this wakes the progress thread.
Network& Engine::network_for_transfer() {
  if (network_callers_ == Network::Callers::any_thread)
    progress_thread_->alert(ProgressThread::Sleep::timed);
  return *transports_.network;
}

std::size_t Engine::try_send(std::span<const int> to, Tag tag, ConstBytes message) {
  if (to.size() != 1) return try_multicast(to, tag, message);
  const int peer = peer_of(to[0]);
  const bool is_sent = peer >= 0 ? transports_.node->try_send({&peer, 1}, tag, message)
                                 : network_for_transfer().try_send(to, tag, message);
  if (network_sends_by_itself_ && peer < 0) watch_unsent_messages();
  return is_sent ? 1 : 0;
}

std::size_t Engine::try_multicast(std::span<const int> to, Tag tag, ConstBytes message) {
  if (std::ranges::all_of(to, [&](int process) { return can_multicast_to(process); })) {
    const ScratchArray<int> peers(to.size());
    std::ranges::transform(to, peers.data(), [&](int process) { return peer_of(process); });
    return transports_.node->try_send(peers.items(), tag, message) ? to.size() : 0;
  }
  std::size_t sent = 0;
  while (sent < to.size() && try_send(to.subspan(sent, 1), tag, message) != 0) ++sent;
  return sent;
}

bool Engine::try_receive(int from, Tag tag, Bytes into, const Combine& combine) {
  const int peer = peer_of(from);
  return peer >= 0 ? transports_.node->try_receive(peer, tag, into, combine)
                   : transports_.network->try_receive(from, tag, into, combine);
}

bool Engine::try_receive_pieces(int from, Tag tag, Bytes& into, Combine& combine) {
  if (try_receive(from, tag, into, combine)) return true;
  const int peer = peer_of(from);
  return peer >= 0 && transports_.node->try_receive_pieces(peer, tag, into, combine);
}

void Engine::poll_until(Pending& batch, std::function<bool()> is_done) {
  conditions_.push_back({std::move(is_done), &batch.operation().new_transfer(batch, 0, -1, {})});
}

bool Engine::poll_conditions() {
  const auto has_ended = [](const Condition& condition) {
    if (!condition.is_done()) return false;
    condition.transfer->complete();
    return true;
  };
  return std::erase_if(conditions_, has_ended) != 0;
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

}  // namespace openhcoll
