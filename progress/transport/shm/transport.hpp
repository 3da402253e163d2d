#pragma once

#include <vector>

#include "progress/transfer.hpp"
#include "progress/transport/matcher.hpp"
#include "progress/transport/shm/outbox.hpp"
#include "progress/transport/shm/sender.hpp"
#include "progress/transport/shm/single_copy.hpp"
#include "progress/transport/transport.hpp"

namespace openhcoll::shm {

/// Tagged messages between the processes of one node, for all of their communicators.
///
/// A message is normally eager: it is written in pieces, and the reader copies or reduces each
/// piece straight from the writer's slot. A long one may take a single copy (single_copy.hpp). An
/// unexpected message leaves its ring only when something behind it is wanted. A reader that holds
/// too many makes its senders use RTS and CTS.
class Transport final : public NodeTransport, Sender::Owner {
 public:
  /// `memory` is the node's, zeroed at first, and outlives the transport.
  Transport(std::byte* memory, const RegionLayout& layout, int me, SingleCopy single_copy);
  ~Transport() override;

  void send(Transfer& transfer) override { sender_.send(transfer); }
  void receive(Transfer& transfer) override;
  bool poll() override;

  void allow_backlog(Buffering buffering) override { sender_.allow(std::move(buffering)); }
  bool has_backlog() const override { return sender_.has_backlog(); }

  bool try_send(std::span<const int> to, Tag tag, ConstBytes message) override {
    return outbox_.post_eager_pieces(to, tag, message);
  }
  bool try_receive(int from, Tag tag, Bytes into, const Combine& combine) override {
    return try_receive(from, tag, into, combine,
                       [](const RingReader& ring) { return ring.peek(); });
  }
  /// The same, where `peek(ring)` looks for the cell and may wait for it.
  bool try_receive(int from, Tag tag, Bytes into, const Combine& combine, auto peek) {
    Source& source = sources_[from];
    const Cell* cell = source.matcher.has_unexpected() ? nullptr : peek(source.ring);
    if (cell == nullptr || cell->tag != tag ||
        cell->header != CellHeader(CellKind::last_piece, into.size())) [[unlikely]] {
      return false;
    }
    combine.store(into, cell->contents(source.region));
    if (into.size() > Cell::inline_bytes) keep_slot_of(*cell, source);
    source.ring.consume();
    return true;
  }
  bool try_receive_pieces(int from, Tag tag, Bytes& into, Combine& combine) override;
  bool probe(int from, Tag /*tag*/) override {
    return has_unexpected_from(from) || sources_[from].ring.peek() != nullptr;
  }
  bool has_unexpected_from(int peer) const { return sources_[peer].matcher.has_unexpected(); }

  Outbox& outbox() { return outbox_; }
  Sender& sender() { return sender_; }

  struct Unexpected : Pooled {
    Tag tag;
    CellKind kind = CellKind::piece;
    Scratch payload;
    Unexpected* next = nullptr;

    std::size_t credits() const { return payload.size() + 2 * cache_line; }
  };
  struct Reply : Pooled {
    Tag tag;
    CellKind kind = CellKind::cts;
    Transfer* completes = nullptr;  // a receive that may end only when its reply is out
    PutRequest put;
    Reply* next = nullptr;
  };
  struct Source {
    RingReader ring;
    std::byte* region = nullptr;
    Matcher<Unexpected> matcher;
    std::size_t unexpected_bytes = 0;
    int replies_due = 0;
    bool listed = false;
    Queue<Reply> unsent_replies;

    bool is_wanted() const { return matcher.has_posted() || replies_due != 0; }
  };

  const Source& source(int peer) const { return sources_[peer]; }

 private:
  std::optional<RemoteBuffer> offer_single_copy(const Transfer& send) const override;
  void expect_reply_from(int peer) override;

  /// For a cell whose payload lay in a slot, and has been read.
  void keep_slot_of(const Cell& cell, const Source& from);
  void consume(Source& from, const Cell& cell);

  void listen_to(int peer);
  bool drain(int peer);
  void keep_unexpected(Source& from, Tag tag, CellKind kind, ConstBytes payload);
  bool feed(Transfer& receive, CellKind kind, ConstBytes payload);
  void reply(int peer, const Reply& reply);
  bool post_replies();

  std::byte* in_heap_of(int peer, std::uintptr_t address, std::size_t bytes) const;
  bool begin_single_copy(Transfer& receive, const RemoteBuffer& remote);
  bool can_use_help(const Transfer& receive) const;
  void ask_for_help(Transfer& receive);
  void read_a_piece(Transfer& receive);
  void end_part(Transfer& receive, bool has_succeeded);
  void begin_put(const Transfer& send, int peer, const PutRequest& request);
  void write_a_piece(Transfer& write);

  int me_;
  Outbox outbox_;
  Sender sender_;
  std::vector<Source> sources_;
  SingleCopy single_copy_;
  Queue<Transfer, &Transfer::next_to_poll> reads_;   // single copies that are under way
  Queue<Transfer, &Transfer::next_to_poll> writes_;  // the puts that peers have asked for
  std::vector<int> owed_replies_;                    // the peers that have `unsent_replies`
  std::vector<int> listening_;  // the peers with a posted receive or a reply due
};

}  // namespace openhcoll::shm
