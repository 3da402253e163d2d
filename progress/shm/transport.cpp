#include "progress/shm/transport.hpp"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "progress/operation.hpp"
#include "progress/shm/remote_memory.hpp"

namespace openhcoll::shm {
namespace {

constexpr std::size_t most_held_per_peer = 1 * mib;

enum Stage : int {
  queued,   // behind an earlier send that it must not overtake
  unasked,  // free to go, though its receive may not be posted
  asking,   // waiting for answers
  welcome,  // its receives are posted
  finished,
};

struct Offer {
  std::uintptr_t address;
  std::size_t bytes;
};

}  // namespace

Transport::Transport(std::byte* memory, const RegionLayout& layout, int me, SingleCopy single_copy)
    : outbox_(memory, layout, me), sources_(layout.ranks()), single_copy_(std::move(single_copy)) {
  for (int peer = 0; peer < layout.ranks(); ++peer) {
    sources_[peer].ring =
        RingReader(layout.link(memory, peer, me).cells, layout.link(memory, me, peer).receipt);
    sources_[peer].region = layout.region(memory, peer);
  }
  listening_.reserve(layout.ranks());
}

Transport::~Transport() {
  while (const Answer* unsent = answers_.pop()) delete unsent;
}

bool Transport::poll() {
  bool moved = !answers_.empty() && post_answers();
  for (Transfer* next = sends_.front(); next != nullptr;) {
    Transfer& send = *std::exchange(next, next->next);
    moved |= advance(send);
    if (send.stage != finished) continue;
    sends_.remove(send);
    send.complete();
  }
  for (std::size_t i = 0; i < listening_.size();) {
    moved |= drain(listening_[i]);
    Source& from = sources_[listening_[i]];
    from.listed = from.is_wanted();
    if (from.listed) {
      ++i;
    } else {
      listening_[i] = listening_.back();
      listening_.pop_back();
    }
  }
  return moved;
}

// Sending.

void Transport::send(Transfer& transfer) {
  advance(transfer);
  if (transfer.stage == finished) {
    transfer.complete();
  } else {
    sends_.push(transfer);
  }
}

bool Transport::must_queue(Transfer& send) const {
  for (const Transfer* earlier = sends_.front(); earlier != nullptr && earlier != &send;
       earlier = earlier->next) {
    const bool may_share_a_peer =
        earlier->peer == send.peer || earlier->audience_size != 0 || send.audience_size != 0;
    if (earlier->tag == send.tag && may_share_a_peer) return true;
  }
  return false;
}

bool Transport::is_worth_offering(const Transfer& send) const {
  const std::size_t bytes = send.data.size();
  if (bytes >= single_copy_.threshold && bytes < single_copy_.ceiling && !send.is_pushed)
    return true;
  return bytes > single_copy_.longest_left_in_slots && send.pending->operation().may_be_left_alone;
}

bool Transport::advance(Transfer& send) {
  if (send.stage == asking || (send.stage == queued && must_queue(send))) return false;
  if (send.stage == queued) send.stage = unasked;

  const Outbox::Peers to = send.destinations();
  if (send.stage == unasked && to.size() == 1 && send.moved == 0 && is_worth_offering(send)) {
    const Offer offer{reinterpret_cast<std::uintptr_t>(send.data.data()), send.data.size()};
    return post_question(send, Signal::offer, std::as_bytes(std::span(&offer, 1)));
  }

  const std::size_t before = send.moved;
  do {
    if (send.stage == unasked && outbox_.any_congested(to)) {
      return post_question(send, Signal::ask, {});
    }
    const auto posted = outbox_.post_piece(to, send.tag, send.data, send.moved);
    if (!posted) return send.moved != before;
    send.moved += *posted;
  } while (send.moved < send.data.size());
  send.stage = finished;
  return true;
}

bool Transport::post_question(Transfer& send, Signal signal, ConstBytes payload) {
  const Outbox::Peers to = send.destinations();
  if (!outbox_.has_room(to, payload.size())) return false;
  outbox_.post(to, send.tag, signal, payload);
  send.stage = asking;
  send.answers_due = static_cast<int>(to.size());
  for (const int peer : to) {
    ++sources_[peer].answers_due;
    listen_to(peer);
  }
  return true;
}

void Transport::take_answer(int peer, Tag tag, Signal signal) {
  // Sends that share a tag and a peer go one at a time, so only one can be asking.
  Transfer& send = *sends_.find([&](const Transfer& candidate) {
    return candidate.stage == asking && candidate.tag == tag &&
           (candidate.peer == peer || candidate.audience_size != 0);
  });
  --sources_[peer].answers_due;
  if (signal == Signal::taken) {
    sends_.remove(send);
    send.complete();
  } else if (--send.answers_due == 0) {
    send.stage = welcome;
  }
}

// Receiving.

void Transport::receive(Transfer& transfer) {
  const int peer = transfer.peer;
  Source& from = sources_[peer];
  from.inbox.expect(transfer);
  while (from.inbox.holds_any()) {
    const std::unique_ptr<Arrival> held = from.inbox.take_held(transfer.tag);
    if (!held) break;
    from.bytes_held -= held->weight();
    from.ring.set_congested(from.bytes_held > most_held_per_peer);
    if (feed(transfer, held->signal, held->payload.bytes())) return;
  }
  drain(peer);
  if (from.is_wanted()) listen_to(peer);
}

void Transport::listen_to(int peer) {
  if (!std::exchange(sources_[peer].listed, true)) listening_.push_back(peer);
}

bool Transport::drain(int peer) {
  Source& from = sources_[peer];
  bool moved = false;
  for (const Cell* cell = nullptr; from.is_wanted() && (cell = from.ring.peek()) != nullptr;) {
    const Signal signal = cell->label.signal();
    const ConstBytes payload(cell->contents(from.region), cell->label.bytes());
    if (signal == Signal::go || signal == Signal::taken) {
      take_answer(peer, cell->tag, signal);
    } else if (Transfer* receive = from.inbox.receive_for(cell->tag)) {
      feed(*receive, signal, payload);
    } else {
      set_aside(from, cell->tag, signal, payload);
    }
    from.ring.consume();
    moved = true;
  }
  return moved;
}

void Transport::set_aside(Source& from, Tag tag, Signal signal, ConstBytes payload) {
  auto arrival = std::make_unique<Arrival>();
  arrival->tag = tag;
  arrival->signal = signal;
  arrival->payload = Scratch(payload.size());
  copy_bytes(arrival->payload.data(), payload);
  from.bytes_held += arrival->weight();
  from.ring.set_congested(from.bytes_held > most_held_per_peer);
  from.inbox.hold(std::move(arrival));
}

/// Gives a cell to the receive that it is for, and says whether that was the last it needs.
bool Transport::feed(Transfer& receive, Signal signal, ConstBytes payload) {
  Inbox<Arrival>& inbox = sources_[receive.peer].inbox;
  if (signal == Signal::piece || signal == Signal::last_piece) {
    receive.deliver(payload);
    if (signal == Signal::piece) return false;
    inbox.stop_expecting(receive);
    receive.complete();
    return true;
  }
  if (signal == Signal::offer && read_offered(receive, payload)) {
    inbox.stop_expecting(receive);
    answer(receive, Signal::taken, &receive);
    return true;
  }
  answer(receive, Signal::go, nullptr);
  return false;
}

/// A reduction is better off with pieces, which it combines without a copy of its own. Pieces also
/// serve where the kernel refuses, or the sender has died in the middle of the copy.
bool Transport::read_offered(Transfer& receive, ConstBytes payload) {
  if (receive.combine.reduction != nullptr) return false;
  Offer offer{};
  std::memcpy(&offer, payload.data(), sizeof offer);
  const int error = read_remote(single_copy_.processes[receive.peer], offer.address,
                                receive.make_room(offer.bytes));
  const bool forbidden = error == EPERM || error == EACCES || error == ENOSYS;
  if (forbidden && single_copy_.on_refusal) {
    std::exchange(single_copy_.on_refusal, nullptr)(receive.peer, error);
  }
  return error == 0;
}

void Transport::answer(const Transfer& receive, Signal signal, Transfer* completes) {
  answers_.push(*new Answer{{}, receive.peer, receive.tag, signal, completes});
  post_answers();
}

bool Transport::post_answers() {
  bool moved = false;
  const auto fits = [&](const Answer& due) { return outbox_.has_room({&due.peer, 1}, 0); };
  while (const std::unique_ptr<Answer> due{answers_.extract(fits)}) {
    outbox_.post({&due->peer, 1}, due->tag, due->signal, {});
    if (due->completes != nullptr) due->completes->complete();
    moved = true;
  }
  return moved;
}

}  // namespace openhcoll::shm
