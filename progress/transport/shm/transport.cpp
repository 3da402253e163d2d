#include "progress/transport/shm/transport.hpp"

#include <algorithm>
#include <utility>

namespace openhcoll::shm {
namespace {

constexpr std::size_t most_unexpected_per_peer = 1 * mib;

template <typename Payload>
Payload read_as(ConstBytes bytes) {
  static_assert(sizeof(Payload) <= Cell::inline_bytes);
  Payload payload{};
  std::memcpy(&payload, bytes.data(), sizeof payload);
  return payload;
}

}  // namespace

Transport::Transport(std::byte* memory, const RegionLayout& layout, int me, SingleCopy single_copy)
    : me_(me),
      outbox_(memory, layout, me),
      sender_(outbox_, layout.ranks(), *this),
      sources_(layout.ranks()),
      single_copy_(std::move(single_copy)) {
  for (int peer = 0; peer < layout.ranks(); ++peer) {
    sources_[peer].ring = RingReader(layout.link(memory, peer, me).cells,
                                     layout.link(memory, me, peer).consumer_index);
    sources_[peer].region = layout.region(memory, peer);
  }
  listening_.reserve(layout.ranks());
}

Transport::~Transport() {
  while (const Transfer* write = writes_.pop()) delete write;
  for (const int peer : owed_replies_) {
    while (const Reply* unsent = sources_[peer].unsent_replies.pop()) delete unsent;
  }
}

bool Transport::poll() {
  bool moved = !owed_replies_.empty() && post_replies();
  moved |= sender_.poll();
  if (Transfer* receive = reads_.pop()) {
    read_a_piece(*receive);
    moved = true;
  }
  if (Transfer* write = writes_.pop()) {
    write_a_piece(*write);
    moved = true;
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

void Transport::keep_slot_of(const Cell& cell, const Source& from) {
  if (cell.place().migrates) outbox_.keep_slot(from.region + cell.place().offset);
}

void Transport::consume(Source& from, const Cell& cell) {
  if (!cell.is_inline()) keep_slot_of(cell, from);
  from.ring.consume();
}

bool Transport::try_receive_pieces(int from, Tag tag, Bytes& into, Combine& combine) {
  // A piece must not end inside an element.
  if (combine.reduction != nullptr && cache_line % combine.reduction->element_bytes != 0)
    return false;
  Source& source = sources_[from];
  while (const Cell* cell = source.matcher.has_unexpected() ? nullptr : source.ring.peek()) {
    const std::size_t bytes = cell->header.bytes();
    const bool is_last = cell->header == CellHeader(CellKind::last_piece, into.size());
    const bool is_earlier = cell->header.kind() == CellKind::piece && bytes < into.size();
    if (cell->tag != tag || !(is_last || is_earlier)) return false;
    combine.store(into.first(bytes), cell->contents(source.region));
    consume(source, *cell);
    if (is_last) return true;
    combine.skip(into, bytes);
  }
  return false;
}

void Transport::expect_reply_from(int peer) {
  ++sources_[peer].replies_due;
  listen_to(peer);
}

void Transport::receive(Transfer& transfer) {
  const int peer = transfer.peer;
  Source& from = sources_[peer];
  from.matcher.expect(transfer);
  while (from.matcher.has_unexpected()) {
    const std::unique_ptr<Unexpected> unexpected = from.matcher.take_unexpected(transfer.tag);
    if (!unexpected) break;
    from.unexpected_bytes -= unexpected->credits();
    from.ring.set_congested(from.unexpected_bytes > most_unexpected_per_peer);
    if (feed(transfer, unexpected->kind, unexpected->payload.bytes())) return;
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
    const CellKind kind = cell->header.kind();
    const ConstBytes payload(cell->contents(from.region), cell->header.bytes());
    if (kind == CellKind::cts || kind == CellKind::fin) {
      --from.replies_due;
      sender_.take_reply(peer, cell->tag, kind);
    } else if (kind == CellKind::put) {
      begin_put(sender_.awaiting_reply_from(peer, cell->tag), peer, read_as<PutRequest>(payload));
    } else if (Transfer* receive = from.matcher.receive_for(cell->tag)) {
      feed(*receive, kind, payload);
    } else {
      keep_unexpected(from, cell->tag, kind, payload);
    }
    consume(from, *cell);
    moved = true;
  }
  return moved;
}

void Transport::keep_unexpected(Source& from, Tag tag, CellKind kind, ConstBytes payload) {
  auto unexpected = std::make_unique<Unexpected>();
  unexpected->tag = tag;
  unexpected->kind = kind;
  unexpected->payload = Scratch(payload.size());
  copy_bytes(unexpected->payload.data(), payload);
  from.unexpected_bytes += unexpected->credits();
  from.ring.set_congested(from.unexpected_bytes > most_unexpected_per_peer);
  from.matcher.add_unexpected(std::move(unexpected));
}

/// Gives a cell to the receive that it is for, and says whether the receive needs no more.
bool Transport::feed(Transfer& receive, CellKind kind, ConstBytes payload) {
  Matcher<Unexpected>& matcher = sources_[receive.peer].matcher;
  if (kind == CellKind::piece || kind == CellKind::last_piece) {
    receive.deliver(payload);
    if (kind == CellKind::piece) return false;
    matcher.remove_posted(receive);
    receive.complete();
    return true;
  }
  if (kind == CellKind::put_done || kind == CellKind::put_failed) {
    end_part(receive, kind == CellKind::put_done);
    return false;
  }
  if (kind == CellKind::rts_single_copy &&
      begin_single_copy(receive, read_as<RemoteBuffer>(payload)))
    return true;
  reply(receive.peer, {.tag = receive.tag, .kind = CellKind::cts});
  return false;
}

void Transport::reply(int peer, const Reply& reply) {
  Queue<Reply>& unsent = sources_[peer].unsent_replies;
  if (unsent.empty()) owed_replies_.push_back(peer);
  unsent.push(*new Reply(reply));
  post_replies();
}

bool Transport::post_replies() {
  bool moved = false;
  std::erase_if(owed_replies_, [&](const int peer) {
    Queue<Reply>& unsent = sources_[peer].unsent_replies;
    while (!unsent.empty() && outbox_.has_room({&peer, 1}, 0)) {
      const std::unique_ptr<Reply> due(unsent.pop());
      const std::size_t requests = due->kind == CellKind::put ? 1 : 0;
      outbox_.post({&peer, 1}, due->tag, due->kind, std::as_bytes(std::span(&due->put, requests)));
      if (due->completes != nullptr) due->completes->complete();
      moved = true;
    }
    return unsent.empty();
  });
  return moved;
}

}  // namespace openhcoll::shm
