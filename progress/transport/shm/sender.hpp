#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "base/immovable.hpp"
#include "progress/transfer.hpp"
#include "progress/transport/shm/outbox.hpp"
#include "progress/transport/shm/single_copy.hpp"
#include "progress/transport/tag_table.hpp"
#include "progress/transport/transport.hpp"

namespace openhcoll::shm {

/// The sends of one process to the others on its node. Those that find no room wait in one queue
/// for each set of destinations, and a poll tries only the front of each queue.
///
/// A peer consumes nothing while it is in a call of the host MPI, which would let short sends
/// run ahead of it. So a short send that has waited for a while is copied to a backlog, and
/// completes for its caller. A multicast is split then, so that its other readers need not wait.
class Sender : Immovable {
 public:
  static constexpr std::size_t longest_buffered = 64 * kib;
  static constexpr std::size_t most_backlog_bytes = 8 * mib;

  /// What the sender needs from the receiving side of its transport.
  class Owner {
   public:
    virtual std::optional<RemoteBuffer> offer_single_copy(const Transfer& send) const = 0;
    virtual void expect_reply_from(int peer) = 0;

   protected:
    ~Owner() = default;
  };

  Sender(Outbox& outbox, int peers, Owner& owner)
      : outbox_(outbox), owner_(owner), backlog_for_(peers) {}
  ~Sender();

  void allow(Buffering buffering) { buffering_ = std::move(buffering); }
  bool has_backlog() const { return backlog_bytes_ != 0; }

  void send(Transfer& transfer);
  bool has_unfinished() const { return !unfinished_.empty(); }
  Transfer& awaiting_reply_from(int peer, Tag tag);
  /// `kind` is `cts` or `fin`.
  void take_reply(int peer, Tag tag, CellKind kind);
  bool poll() { return !queues_.empty() && poll_queues(); }

 private:
  using Clock = std::chrono::steady_clock;
  using Sends = Queue<Transfer, &Transfer::next_to_poll>;

  struct SendQueue {
    Sends older;  // buffering has been tried for these
    Sends newer;
    Clock::time_point stalled_since;  // zero while it moves

    Sends& oldest() { return older.empty() ? newer : older; }
  };

  bool must_follow_another(const Transfer& send) const;
  bool advance(Transfer& send);
  bool post_rts(Transfer& send, CellKind kind, ConstBytes payload);
  SendQueue* queue_for(Transfer& send);
  void enqueue(Transfer& send);
  void finish(Transfer& send);
  void complete(Transfer& send);

  bool poll_queues();
  bool poll_queue(std::size_t index);
  bool relieve_if_stalled(std::size_t index);
  bool may_buffer(const Transfer& send, std::size_t copies);
  bool buffer(Transfer& send);
  void count_in_backlog(const Transfer& send, int change);
  bool has_lagging_reader(Transfer& multicast);
  void split(Transfer& multicast);
  void split_front(std::size_t index);

  Outbox& outbox_;
  Owner& owner_;
  TagTable<Transfer> unfinished_;
  std::vector<SendQueue> queues_;
  Buffering buffering_;
  std::size_t backlog_bytes_ = 0;
  std::vector<int> backlog_for_;  // by peer: its buffered sends, without multicasts
};

}  // namespace openhcoll::shm
