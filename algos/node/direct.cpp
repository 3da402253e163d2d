#include "algos/node/direct.hpp"

#include <algorithm>

#include "progress/channel.hpp"

namespace openhcoll::node {
namespace {

Task receive_one(Channel channel, int from, Bytes into, Combine combine) {
  co_await channel.receive(from, into, combine);
}

}  // namespace

Direct::Direct(Engine& engine, const Layout& layout)
    : engine_(&engine),
      transport_(engine.node_transport()),
      outbox_(&transport_->outbox()),
      layout_(&layout),
      size_(layout.size()),
      rank_(layout.rank()) {
  for (const int process : layout.processes()) peers_.push_back(engine.peer_of(process));
  for (int to = next_after(rank_); to != rank_; to = next_after(to)) others_.push_back(peers_[to]);
}

const shm::Cell* Direct::await_cell(const shm::Transport::Source& from) {
  if (held_ != nullptr) return nullptr;
  for (std::uint64_t round = 0; !from.inbox.holds_any(); engine_->idle(round++)) {
    if (const shm::Cell* cell = from.ring.peek()) return cell;
  }
  return nullptr;
}

void Direct::receive_through_engine(int peer, Tag tag, Bytes into, Combine combine) {
  const auto from = static_cast<int>(std::ranges::find(peers_, peer) - peers_.begin());
  Operation operation(*engine_, tag);
  const Channel channel(operation, layout_->processes(), rank_);
  // While the engine waits, another thread may use this object for a duplicate of the context.
  Engine::Lock* const callers = std::exchange(held_, nullptr);
  const bool truncated_before = std::exchange(truncated_, false);
  Engine::Lock own = callers != nullptr ? Engine::Lock() : engine_->lock();
  engine_->run(operation, receive_one(channel, from, into, combine),
               callers != nullptr ? *callers : own);
  held_ = callers;
  truncated_ = truncated_before || operation.truncated();
}

void Direct::fold_from_first(Tag tag, int end, const std::byte* own, Bytes out,
                             const Reduction& reduction) {
  alignas(cache_line) std::array<std::byte, longest_message> kept;
  if (own == out.data()) {
    copy_bytes(kept.data(), out);
    own = kept.data();
  }
  receive(peers_[0], tag, out);
  for (int from = 1; from < end; ++from) {
    if (from == rank_) {
      reduction.apply(out.data(), out.data(), own, out.size());
    } else {
      receive(peers_[from], tag, out, {&reduction, out.data(), Side::right});
    }
  }
}

}  // namespace openhcoll::node
