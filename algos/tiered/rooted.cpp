// Gather and scatter: one step inside each node and one between the leaders, so the root exchanges
// one message with each node. The two directions mirror each other.
#include "algos/tiered/catalogue.hpp"
#include "algos/tiered/node_order.hpp"
#include "algos/tiered/short_blocks.hpp"
#include "kernels/copy.hpp"

namespace openhcoll::tiered {
namespace {

/// Where a leader holds the blocks: the root all of them, another leader those of its node.
class Depot {
 public:
  Depot(const Team& team, int root, const NodeOrder& order) {
    if (team.layout().rank() == root) {
      held_ = Scratch(order.total_bytes());
      origin_ = held_.data();
    } else if (team.leads(root)) {
      held_ = Scratch(order.my_node().bytes);
      origin_ = order.origin_of_node(held_.data());
    }
  }

  /// What the offsets of the order count from.
  std::byte* origin() const { return origin_; }

 private:
  Scratch held_;
  std::byte* origin_ = nullptr;
};

/// Brings the part of each block that `order` lists to the root. The parts begin at `start`.
Task gather_parts(Team team, Call call, const Plan& plan, const NodeOrder& order,
                  std::size_t start) {
  const auto& [up, across, unused, unused_too] = plan.steps;
  const Depot depot(team, call.root, order);

  Call step = call;
  step.receive = depot.origin();
  step.send = Block{0, call.bytes}.part(start, 0).in(call.send).data();
  step.bytes = order.mine().bytes;
  step.receive_blocks = order.local_ranks();
  step.root = team.leader_index(call.root);
  co_await up.run(team.node(), step);
  if (!team.leads(call.root)) co_return;

  step.send = order.my_node().in(depot.origin()).data();
  step.bytes = order.my_node().bytes;
  step.receive_blocks = order.nodes();
  step.root = team.layout().node_of(call.root);
  co_await across.run(team.leaders(call.root), step);
  if (team.layout().rank() != call.root) co_return;

  order.for_each([&](int rank, Block held) {
    copy_bytes(call.receive_blocks[rank].part(start, 0).in(call.receive).data(),
               held.in(depot.origin()));
  });
}

Task scatter_parts(Team team, Call call, const Plan& plan, const NodeOrder& order,
                   std::size_t start) {
  const auto& [across, down, unused, unused_too] = plan.steps;
  const Depot depot(team, call.root, order);
  const bool is_root = team.layout().rank() == call.root;
  if (is_root) {
    order.for_each([&](int rank, Block held) {
      copy_bytes(held.in(depot.origin()).data(),
                 call.send_blocks[rank].part(start, held.bytes).in(call.send));
    });
  }

  Call step = call;
  step.send = depot.origin();
  if (team.leads(call.root)) {
    step.send_blocks = order.nodes();
    step.receive = order.my_node().in(depot.origin()).data();
    step.bytes = order.my_node().bytes;
    step.root = team.layout().node_of(call.root);
    co_await across.run(team.leaders(call.root), step);
  }

  // In place, the root's own block is part of its input, which may be read-only.
  const bool root_in_place = is_root && call.receive == call.block_for(call.root).data();
  step.send_blocks = order.local_ranks();
  step.receive = root_in_place ? order.mine().in(depot.origin()).data()
                               : Block{0, call.bytes}.part(start, 0).in(call.receive).data();
  step.bytes = order.mine().bytes;
  step.root = team.leader_index(call.root);
  co_await down.run(team.node(), step);
}

using MoveParts = Task (*)(Team, Call, const Plan&, const NodeOrder&, std::size_t);

/// Equal blocks, in rounds that bound what the root holds.
Task in_rounds(Team team, Call call, const Plan& plan, MoveParts move) {
  const Segments rounds = rounds_for(call.bytes, team.layout().size(), plan.segment);
  for (std::size_t round = 0; round < rounds.count(); ++round) {
    const NodeOrder order(team.layout(), [&](int /*rank*/) { return rounds[round].bytes; });
    co_await move(team, call, plan, order, round * rounds.length());
  }
}

/// The short blocks of a v form. The root's own block never leaves it.
Task short_blocks_only(Team team, Call call, const Plan& plan, Blocks at_root, MoveParts move) {
  const Layout& layout = team.layout();
  const bool is_root = layout.rank() == call.root;
  const std::size_t mine = is_root ? 0 : relayed_bytes(call.bytes, plan);

  const bool relays = team.leads(call.root) && !is_root;
  const ScratchArray<std::size_t> local(relays ? layout.shape().on_my_node : 0);
  if (layout.my_node() != layout.node_of(call.root)) {
    co_await tell_leader(team.node(), 0, {&mine, 1}, local);
  }

  // Sizes that this rank cannot know count as 0; it never touches those blocks.
  const NodeOrder order(layout, [&](int rank) -> std::size_t {
    if (rank == layout.rank()) return mine;
    if (is_root) return relayed_bytes(at_root[rank].bytes, plan);
    const bool told = relays && layout.node_of(rank) == layout.my_node();
    return told ? local[layout.index_in_node(rank)] : 0;
  });
  co_await move(team, call, plan, order, 0);
}

}  // namespace

Task gather(Team team, Call call, const Plan& plan) {
  return in_rounds(team, call, plan, gather_parts);
}

Task scatter(Team team, Call call, const Plan& plan) {
  return in_rounds(team, call, plan, scatter_parts);
}

Task gatherv(Team team, Call call, const Plan& plan) {
  const Channel everyone = team.everyone();
  Pending long_blocks = everyone.batch();
  if (everyone.rank() == call.root) {
    for (int peer = 0; peer < everyone.size(); ++peer) {
      const Bytes block = call.block_from(peer);
      if (peer != call.root && block.size() > plan.segment) {
        everyone.receive(long_blocks, peer, block);
      }
    }
    copy_bytes(call.block_from(call.root).data(), call.input());
  } else if (call.bytes > plan.segment) {
    everyone.send(long_blocks, call.root, call.input());
  }
  co_await short_blocks_only(team, call, plan, call.receive_blocks, gather_parts);
  co_await long_blocks;
}

Task scatterv(Team team, Call call, const Plan& plan) {
  const Channel everyone = team.everyone();
  Pending long_blocks = everyone.batch();
  if (everyone.rank() == call.root) {
    for (int peer = 0; peer < everyone.size(); ++peer) {
      const ConstBytes block = call.block_for(peer);
      if (peer != call.root && block.size() > plan.segment) everyone.send(long_blocks, peer, block);
    }
    copy_bytes(call.receive, call.block_for(call.root));
  } else if (call.bytes > plan.segment) {
    everyone.receive(long_blocks, call.root, call.output());
  }
  co_await short_blocks_only(team, call, plan, call.send_blocks, scatter_parts);
  co_await long_blocks;
}

}  // namespace openhcoll::tiered
