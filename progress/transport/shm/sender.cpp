#include "progress/transport/shm/sender.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace openhcoll::shm {
namespace {

enum Stage : int {
  following,       // behind an earlier send that it must not overtake
  eager,           // free to go, though its receive may not be posted
  awaiting_reply,  // its RTS is out, and a CTS or FIN is due
  clear_to_send,   // its receives are posted
  finished,
};

bool is_multicast(const Transfer& send) { return send.multicast_size != 0; }

bool may_share_a_peer(const Transfer& one, const Transfer& other) {
  return one.peer == other.peer || is_multicast(one) || is_multicast(other);
}

/// As the pool rounds them.
std::size_t backlog_bytes_of(const Transfer& send) {
  const auto block = [](std::size_t bytes) {
    return bytes != 0 ? std::bit_ceil(std::max(bytes, cache_line)) : 0;
  };
  return block(sizeof send) + block(send.data.size()) + block(send.multicast_list.bytes().size());
}

}  // namespace

Sender::~Sender() {
  Queue<Transfer> all = unfinished_.extract_all();
  while (const Transfer* send = all.pop()) {
    if (send->is_detached()) delete send;
  }
}

void Sender::send(Transfer& transfer) {
  if (is_multicast(transfer) && has_lagging_reader(transfer)) return split(transfer);
  if (unfinished_.empty() || !must_follow_another(transfer)) {
    transfer.stage = eager;
    // Overtaking a queue would make this an unexpected message, which costs its peers a copy.
    if (queues_.empty() || queue_for(transfer) == nullptr) advance(transfer);
    if (transfer.stage == finished) return complete(transfer);
    if (transfer.stage != awaiting_reply) enqueue(transfer);
  }
  unfinished_.push(transfer);
  if (has_backlog() || transfer.stage == awaiting_reply) buffer(transfer);
}

bool Sender::must_follow_another(const Transfer& send) const {
  const Transfer* first =
      unfinished_.find(send.tag, [&](const Transfer& one) { return may_share_a_peer(one, send); });
  return first != nullptr && first != &send;
}

/// Says whether it has posted anything.
bool Sender::advance(Transfer& send) {
  const Outbox::Peers to = send.destinations();
  if (send.stage == eager && send.moved == 0 && !send.is_detached()) {
    if (const std::optional<RemoteBuffer> remote = owner_.offer_single_copy(send))
      return post_rts(send, CellKind::rts_single_copy, std::as_bytes(std::span(&*remote, 1)));
  }

  const std::size_t before = send.moved;
  do {
    if (send.stage == eager && outbox_.any_congested(to)) {
      return post_rts(send, CellKind::rts, {});
    }
    const auto posted = outbox_.post_piece(to, send.tag, send.data, send.moved);
    if (!posted) return send.moved != before;
    send.moved += *posted;
  } while (send.moved < send.data.size());
  send.stage = finished;
  return true;
}

bool Sender::post_rts(Transfer& send, CellKind kind, ConstBytes payload) {
  const Outbox::Peers to = send.destinations();
  if (!outbox_.has_room(to, payload.size())) return false;
  outbox_.post(to, send.tag, kind, payload);
  send.stage = awaiting_reply;
  send.is_single_copy = kind == CellKind::rts_single_copy;
  send.replies_due = static_cast<int>(to.size());
  for (const int peer : to) owner_.expect_reply_from(peer);
  return true;
}

/// Sends that share a tag and a peer go one at a time, so only one awaits a reply.
Transfer& Sender::awaiting_reply_from(int peer, Tag tag) {
  return *unfinished_.find(tag, [&](const Transfer& candidate) {
    return candidate.stage == awaiting_reply && (candidate.peer == peer || is_multicast(candidate));
  });
}

/// All readers of a multicast give the same reply, since reading a shared heap cannot fail.
void Sender::take_reply(int peer, Tag tag, CellKind kind) {
  Transfer& send = awaiting_reply_from(peer, tag);
  if (--send.replies_due != 0) return;
  if (kind == CellKind::fin) return finish(send);
  send.stage = clear_to_send;
  enqueue(send);
}

Sender::SendQueue* Sender::queue_for(Transfer& send) {
  const auto found = std::ranges::find_if(queues_, [&](SendQueue& queue) {
    Transfer* front = queue.oldest().front();
    return front != nullptr && std::ranges::equal(front->destinations(), send.destinations());
  });
  return found != queues_.end() ? &*found : nullptr;
}

void Sender::enqueue(Transfer& send) {
  SendQueue* queue = queue_for(send);
  (queue != nullptr ? *queue : queues_.emplace_back()).newer.push(send);
}

void Sender::finish(Transfer& send) {
  unfinished_.remove(send);
  // The search ends at a send that all the rest would have to follow.
  unfinished_.find(send.tag, [&](Transfer& later) {
    if (later.stage == following && !must_follow_another(later)) {
      later.stage = eager;
      enqueue(later);
    }
    return is_multicast(later) || later.peer == send.peer;
  });
  complete(send);
}

void Sender::complete(Transfer& send) {
  if (send.is_detached()) count_in_backlog(send, -1);
  send.complete();
}

bool Sender::poll_queues() {
  bool moved = false;
  for (std::size_t i = 0; i < queues_.size(); ++i) {  // a send that ends may add a queue
    moved |= poll_queue(i) || relieve_if_stalled(i);
  }
  std::erase_if(queues_, [](SendQueue& queue) { return queue.oldest().empty(); });
  return moved;
}

// The front holds up the others only until its destinations consume what they were sent, which they
// do once they have posted a receive for any of them.
bool Sender::poll_queue(std::size_t index) {
  bool moved = false;
  while (Transfer* send = queues_[index].oldest().front()) {
    if (is_multicast(*send) && has_lagging_reader(*send)) {
      split_front(index);
      continue;
    }
    moved |= advance(*send);
    if (send->stage != finished && send->stage != awaiting_reply) break;
    queues_[index].oldest().pop();
    if (send->stage == finished) {
      finish(*send);
    } else {
      buffer(*send);
    }
  }
  if (moved) queues_[index].stalled_since = {};
  return moved;
}

// The backlog.

bool Sender::relieve_if_stalled(std::size_t index) {
  SendQueue& queue = queues_[index];
  Transfer* front = queue.oldest().front();
  if (front == nullptr || !buffering_.may_begin) return false;
  const Clock::time_point now = Clock::now();
  if (queue.stalled_since == Clock::time_point()) queue.stalled_since = now;
  if (now - queue.stalled_since < buffering_.delay) return false;

  const auto is_waiting = [&](int peer) { return outbox_.has_consumed_all(peer); };
  if (is_multicast(*front) && std::ranges::any_of(front->destinations(), is_waiting) &&
      may_buffer(*front, front->multicast_size)) {
    split_front(index);
    return true;
  }
  bool buffered = false;
  while (Transfer* send = queue.newer.pop()) {
    queue.older.push(*send);
    buffered |= buffer(*send);
  }
  return buffered;
}

bool Sender::may_buffer(const Transfer& send, std::size_t copies) {
  const bool fits = send.data.size() <= longest_buffered &&
                    backlog_bytes_ + copies * backlog_bytes_of(send) <= most_backlog_bytes;
  return fits && !send.is_single_copy &&
         (has_backlog() || (buffering_.may_begin && buffering_.may_begin()));
}

bool Sender::buffer(Transfer& send) {
  if (send.is_detached() || !may_buffer(send, 1)) return false;
  send.detach();
  count_in_backlog(send, 1);
  return true;
}

void Sender::count_in_backlog(const Transfer& send, int change) {
  backlog_bytes_ += change * backlog_bytes_of(send);
  if (!is_multicast(send)) backlog_for_[send.peer] += change;
}

/// Only if the multicast can also be split.
bool Sender::has_lagging_reader(Transfer& multicast) {
  const Outbox::Peers to = multicast.destinations();
  const bool lags = (has_backlog() &&
                     std::ranges::any_of(to, [&](int peer) { return backlog_for_[peer] != 0; })) ||
                    outbox_.any_congested(to);
  return lags && multicast.stage != clear_to_send && may_buffer(multicast, to.size());
}

void Sender::split(Transfer& multicast) {
  for (const int peer : multicast.destinations()) {
    Transfer& copy = *new Transfer(multicast, peer);
    count_in_backlog(copy, 1);
    send(copy);
  }
  complete(multicast);
}

/// All other sends with its tag follow it, and must now follow its copies.
void Sender::split_front(std::size_t index) {
  Transfer& multicast = *queues_[index].oldest().pop();
  unfinished_.remove(multicast);
  Queue<Transfer> later;
  while (Transfer* next = unfinished_.extract(multicast.tag)) later.push(*next);
  split(multicast);
  while (Transfer* next = later.pop()) send(*next);
}

}  // namespace openhcoll::shm
