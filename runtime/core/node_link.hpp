#pragma once

#include <vector>

#include "algos/schedule.hpp"
#include "progress/engine/engine.hpp"
#include "progress/rank_group.hpp"
#include "progress/transport/shm/transport.hpp"

namespace openhcoll {

/// A group's ranks as peers in shared memory.
struct NodePeers {
  /// Empty unless all of them are.
  NodePeers(const Engine& engine, const RankGroup& group);

  shm::Transport* transport = nullptr;
  std::vector<int> by_rank;
  std::vector<int> after_own;  // round the ring, without this rank
  int looks;                   // at a ring, before a wait idles
};

/// The link of a port that is inlined down to the rings. With `Waits` it needs no lock, since no
/// other thread or collective may be active. Between two ranks a call is so short that loop
/// overhead matters, so `IsPair` makes the size a constant.
template <bool Waits, bool IsPair>
class NodeLink {
 public:
  static constexpr bool takes_one_segment_only = true;

  NodeLink(Engine& engine, const NodePeers& peers, const RankGroup& group, const Tag& tag,
           bool spins)
      : engine_(engine),
        peers_(peers),
        tag_(tag),
        size_(IsPair ? 2 : group.size()),
        rank_(group.rank),
        spins_(spins) {}

  static constexpr bool is_open() { return true; }
  int size_of(const RankGroup& /*own*/) const { return size_; }
  int rank_in(const RankGroup& /*own*/) const { return rank_; }

  bool try_send(const RankGroup& /*own*/, int to, ConstBytes message) {
    return post({&peers_.by_rank[to], 1}, message);
  }
  bool try_send_to_next(const RankGroup& /*own*/, int count, ConstBytes message) {
    return post({peers_.after_own.data(), static_cast<std::size_t>(IsPair ? 1 : count)}, message);
  }
  static std::size_t try_multicast(const RankGroup& /*own*/, std::span<const int> /*processes*/,
                                   ConstBytes /*message*/) {
    return 0;
  }

  bool try_receive(const RankGroup& own, int from, Bytes into, const Combine& combine) {
    last_sent_bytes_ = 0;
    const int peer = peers_.by_rank[from];
    const auto peek = [&](const shm::RingReader& ring) {
      const shm::Cell* cell = Waits || spins_ ? ring.peek_spinning(peers_.looks) : ring.peek();
      return Waits && cell == nullptr ? await_cell(engine_, *peers_.transport, peer, ring) : cell;
    };
    if (!Waits && combine.has_host_op()) [[unlikely]] {
      peek(peers_.transport->source(peer).ring);
      return receive_for_host_op(engine_, own.process_of(from), tag_, into, combine);
    }
    return peers_.transport->try_receive(peer, tag_, into, combine, peek);
  }

  /// A rank that ends with a send has time to prepare the slot for its next call.
  void finish() { peers_.transport->outbox().expect_another(last_sent_bytes_); }

 private:
  bool post(std::span<const int> to, ConstBytes message) {
    last_sent_bytes_ = message.size();
    return peers_.transport->outbox().post_eager(to, tag_, message);
  }

  /// Null if a poll by the host's progress has taken the peer's messages out of its ring.
  [[gnu::noinline]] static const shm::Cell* await_cell(Engine& engine,
                                                       const shm::Transport& transport, int peer,
                                                       const shm::RingReader& ring) {
    for (std::uint64_t round = 0; !transport.has_unexpected_from(peer); engine.idle(round++)) {
      if (const shm::Cell* cell = ring.peek()) return cell;
    }
    return nullptr;
  }

  Engine& engine_;
  const NodePeers& peers_;
  const Tag& tag_;
  int size_;
  int rank_;
  bool spins_;
  std::size_t last_sent_bytes_ = 0;
};

inline NodePeers::NodePeers(const Engine& engine, const RankGroup& group)
    : looks(engine.spins() ? 512 : 1) {
  const auto is_near = [&](int process) { return engine.peer_of(process) >= 0; };
  if (!std::ranges::all_of(group.processes, is_near)) return;
  transport = dynamic_cast<shm::Transport*>(engine.node_transport());
  for (const int process : group.processes) by_rank.push_back(engine.peer_of(process));
  for (int distance = 1; distance < group.size(); ++distance) {
    after_own.push_back(by_rank[(group.rank + distance) % group.size()]);
  }
}

}  // namespace openhcoll
