// Blocks for other nodes are gathered at the leader, exchanged between the leaders as one message
// per pair of nodes, and scattered. Blocks that stay on their node are exchanged there.
// With several leaders to a node, each set of them carries the blocks for a share of the receivers.
#include "algos/two_level/catalogue.hpp"
#include "algos/two_level/leader_set.hpp"
#include "algos/two_level/node_order.hpp"

namespace openhcoll::two_level {
namespace {

/// Between the node steps. Before, `rows` has a row for each local rank, with its blocks for the
/// remote members. After, it has one for each local member, with a block from each remote rank.
/// The leader's own blocks go straight to their places.
void exchange_between_leaders(Port& port, const LeaderSet& leaders, const Call& call,
                              const Choice& across, std::byte* rows, Block part) {
  const Layout& layout = leaders.layout();
  const std::size_t block = part.bytes;
  const std::size_t local = layout.shape().on_my_node;
  const std::size_t remote = layout.size() - local;
  const std::size_t members = leaders.member_count();
  const std::size_t row_bytes = leaders.remote_member_count() * block;
  std::byte* const outgoing = port.scratch(local * row_bytes).data();
  std::byte* const incoming = port.scratch(remote * members * block).data();

  // A message holds its blocks by sender, then by receiver.
  const std::span<Block> messages = port.scratch_array<Block>(2 * layout.node_count());
  const std::span<Block> sent = messages.first(layout.node_count());
  const std::span<Block> received = messages.last(layout.node_count());
  const auto after = [](Block last, std::size_t bytes) {
    return Block{last.offset + static_cast<std::ptrdiff_t>(last.bytes), bytes};
  };
  Block out;
  Block in;
  for (int node = 0; node < layout.node_count(); ++node) {
    const std::size_t bytes = node == layout.my_node() ? 0 : block;
    sent[node] = out = after(out, local * leaders.members_on(node).size() * bytes);
    received[node] = in = after(in, layout.size_of(node) * members * bytes);
  }
  port.compute([=] {
    for (const Block message : sent) {
      const std::size_t column = message.offset / local;
      const std::size_t width = message.bytes / local;
      for (std::size_t row = 0; row < local; ++row) {
        copy_bytes(outgoing + message.offset + row * width, rows + row * row_bytes + column, width);
      }
    }
  });

  Call step = call;
  step.send = outgoing;
  step.receive = incoming;
  step.send_blocks = Blocks::listed(sent);
  step.receive_blocks = Blocks::listed(received);
  across.run(port, leaders.group(), step);
  if (members == 0) return;

  port.compute([=, &layout] {
    std::size_t sender = 0;
    for_each_remote_rank(layout, [&](int rank) {
      const std::byte* const blocks = incoming + sender * members * block;
      copy_bytes(part.in(call.block_from(rank).data()).data(), blocks, block);
      for (std::size_t row = 1; row < members; ++row) {
        copy_bytes(rows + (row * remote + sender) * block, blocks + row * block, block);
      }
      ++sender;
    });
  });
}

/// A gather or scatter of equal rows.
Call on_rows(Call call, const std::byte* from, std::byte* to, std::size_t row_bytes, int root) {
  call.send = from;
  call.receive = to;
  call.root = root;
  call.bytes = row_bytes;
  call.send_blocks = call.receive_blocks = Blocks::equal(row_bytes);
  return call;
}

/// Relays the same `part` of every block that leaves the node for a member of the set.
void relay_to_members(Port& port, const LeaderSet& leaders, const Call& call, const Plan& plan,
                      Block part) {
  const auto& [up, across, down, inside] = plan.steps;
  const Layout& layout = leaders.layout();
  const std::size_t local = layout.shape().on_my_node;
  const std::size_t row_up = leaders.remote_member_count() * part.bytes;
  const std::size_t row_down = leaders.is_member() ? (layout.size() - local) * part.bytes : 0;
  const bool leads = leaders.leads();
  std::byte* const rows =
      port.scratch(leads ? std::max(local * row_up, leaders.member_count() * row_down)
                         : std::max(row_up, row_down))
          .data();
  std::byte* const own_row = leads ? rows + leaders.leader() * row_up : rows;

  port.compute([=] {
    std::byte* next = own_row;
    leaders.for_each_remote_member([&](int rank) {
      copy_bytes(std::exchange(next, next + part.bytes), part.in(call.block_for(rank).data()));
    });
  });
  up.run(port, leaders.up(), on_rows(call, own_row, rows, row_up, leaders.leader()));
  // By now the leader has received from all of its node, so this adds no wait for a late rank.
  if (part.offset == 0 && leaders.index() == 0)
    alltoall_inside_node(port, leaders.groups(), call, inside);
  if (leads) exchange_between_leaders(port, leaders, call, across, rows, part);
  if (!leaders.is_member()) return;

  down.run(port, leaders.members(), on_rows(call, rows, rows, row_down, 0));
  if (leads) return;
  port.compute([=, &layout] {
    const std::byte* next = rows;
    for_each_remote_rank(layout, [&](int rank) {
      copy_bytes(part.in(call.block_from(rank).data()).data(),
                 std::exchange(next, next + part.bytes), part.bytes);
    });
  });
}

void relay(Port& whole, Subgroups groups, const Call& call, const Plan& plan, Block part) {
  on_each_set(relay_to_members, whole, groups, call, plan, part);
}

/// The sets of leaders deliver while others still collect, so this sends from a copy of the part.
void relay_in_place(Port& port, Subgroups groups, const Call& call, const Plan& plan, Block part) {
  const int ranks = groups.layout().size();
  std::byte* const copy = port.scratch(ranks * part.bytes).data();
  const std::span<Block> places = port.scratch_array<Block>(ranks);
  for (int rank = 0; rank < ranks; ++rank) places[rank] = call.receive_blocks[rank].part(part);

  Call apart = call;
  apart.in_place = false;
  apart.send = copy;
  apart.send_blocks = Blocks::equal(part.bytes);
  apart.receive_blocks = Blocks::listed(places);
  port.compute([=] {
    for (int rank = 0; rank < ranks; ++rank)
      copy_bytes(copy + rank * part.bytes, apart.block_from(rank));
  });
  relay(port, groups, apart, plan, {0, part.bytes});
}

}  // namespace

void alltoall_inside_node(Port& port, Subgroups groups, Call call, const Choice& inside) {
  const auto on_node = [&](Blocks all) {
    const std::span<Block> local = port.scratch_array<Block>(groups.layout().shape().on_my_node);
    return local_blocks(groups.layout(), all, local);
  };
  call.send_blocks = on_node(call.send_blocks);
  call.receive_blocks = on_node(call.receive_blocks);
  inside.run(port, groups.node(3), call);
}

void alltoall(Port& port, Subgroups groups, const Call& call, const Plan& plan) {
  const Shape& shape = groups.layout().shape();
  const std::size_t blocks_held =
      divide_up<std::size_t>(shape.most_per_node, set_count(plan, groups.layout())) * shape.ranks;
  in_rounds(call.in_place ? relay_in_place : relay, port, groups, call, plan,
            call.send_blocks[0].bytes, blocks_held);
}

}  // namespace openhcoll::two_level
