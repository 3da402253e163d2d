// Blocks for other nodes are gathered at the leader, exchanged between the leaders as one message
// per pair of nodes, and scattered. Blocks that stay on their node are exchanged there meanwhile.
#include "algos/tiered/catalogue.hpp"
#include "algos/tiered/node_order.hpp"
#include "algos/tiered/short_blocks.hpp"
#include "kernels/copy.hpp"

namespace openhcoll::tiered {
namespace {

/// The blocks that pass through a leader in one direction: a row for each rank of its node, with a
/// column for each rank in node order. They are stored row by row on their way through the node.
class Matrix {
 public:
  template <typename BytesOf>
  Matrix(const Layout& layout, BytesOf bytes_of)
      : layout_(&layout),
        cells_(layout.shape().on_my_node * layout.size()),
        rows_(layout.shape().on_my_node),
        nodes_(layout.node_count()) {
    std::size_t end = 0;
    for (int row = 0; row < layout.shape().on_my_node; ++row) {
      const std::size_t start = end;
      for (int column = 0; column < layout.size(); ++column) {
        cell(row, column) = {static_cast<std::ptrdiff_t>(end), bytes_of(row, column)};
        end += cell(row, column).bytes;
      }
      rows_[row] = {static_cast<std::ptrdiff_t>(start), end - start};
    }
    by_row_ = Scratch(end);
    by_node_ = Scratch(end);
    measure_nodes();
  }

  std::byte* by_row() const { return by_row_.data(); }
  Blocks rows() const { return Blocks::listed(rows_.items()); }
  std::byte* by_node() const { return by_node_.data(); }
  Blocks nodes() const { return Blocks::listed(nodes_.items()); }

  // Between leaders, a message holds its blocks by sender, then by receiver.
  void arrange_for_sending() const {
    std::byte* next = by_node();
    for (int node = 0; node < layout_->node_count(); ++node) {
      for (int row = 0; row < row_count(); ++row) {
        const ConstBytes run = cells_towards(row, node).in(by_row());
        copy_bytes(next, run);
        next += run.size();
      }
    }
  }

  void arrange_for_scattering() const {
    const std::byte* next = by_node();
    for (int column = 0; column < layout_->size(); ++column) {
      for (int row = 0; row < row_count(); ++row) {
        const Bytes block = cell(row, column).in(by_row());
        copy_bytes(block.data(), next, block.size());
        next += block.size();
      }
    }
  }

 private:
  int row_count() const { return static_cast<int>(rows_.size()); }
  Block& cell(int row, int column) const { return cells_[row * layout_->size() + column]; }

  Block cells_towards(int row, int node) const {
    const Block& first = cell(row, layout_->first_position(node));
    const Block& last = cell(row, layout_->first_position(node) + layout_->size_of(node) - 1);
    return {first.offset, last.offset - first.offset + last.bytes};
  }

  void measure_nodes() {
    std::ptrdiff_t start = 0;
    for (int node = 0; node < layout_->node_count(); ++node) {
      std::size_t bytes = 0;
      for (int row = 0; row < row_count(); ++row) bytes += cells_towards(row, node).bytes;
      nodes_[node] = {start, bytes};
      start += static_cast<std::ptrdiff_t>(bytes);
    }
  }

  const Layout* layout_;
  ScratchArray<Block> cells_;
  ScratchArray<Block> rows_;
  ScratchArray<Block> nodes_;
  Scratch by_row_;
  Scratch by_node_;
};

/// What this rank relays, as the size of each rank's part in node order.
struct Rows {
  const NodeOrder& outgoing;
  const NodeOrder& incoming;
};

/// The leader's part of `relay`.
template <typename SentBytes, typename ReceivedBytes>
Task relay_as_leader(Team team, Call up_call, Call down_call, const Plan& plan,
                     SentBytes sent_bytes, ReceivedBytes received_bytes) {
  const auto& [up, across, down, inside] = plan.steps;
  const Matrix outgoing(team.layout(), sent_bytes);
  const Matrix incoming(team.layout(), received_bytes);

  up_call.receive = outgoing.by_row();
  up_call.receive_blocks = outgoing.rows();
  co_await up.run(team.node(), up_call);

  outgoing.arrange_for_sending();
  const Call between{.send = outgoing.by_node(),
                     .receive = incoming.by_node(),
                     .send_blocks = outgoing.nodes(),
                     .receive_blocks = incoming.nodes(),
                     .patterns = up_call.patterns};
  co_await across.run(team.leaders(), between);
  incoming.arrange_for_scattering();

  down_call.send = incoming.by_row();
  down_call.send_blocks = incoming.rows();
  co_await down.run(team.node(), down_call);
}

/// Moves through the leaders the parts that `rows` lists, which begin at `start` in each block.
/// `sent_bytes` and `received_bytes` give a leader the same sizes for each rank of its node.
template <typename SentBytes, typename ReceivedBytes>
Task relay(Team team, Call call, const Plan& plan, Rows rows, std::size_t start,
           SentBytes sent_bytes, ReceivedBytes received_bytes) {
  const auto& [up, across, down, inside] = plan.steps;
  const Scratch sent(rows.outgoing.total_bytes());
  const Scratch received(rows.incoming.total_bytes());
  rows.outgoing.for_each([&](int rank, Block part) {
    copy_bytes(part.in(sent.data()).data(),
               call.send_blocks[rank].part(start, part.bytes).in(call.send));
  });

  const Call up_call{.send = sent.data(),
                     .bytes = sent.size(),
                     .receive_blocks = Blocks::equal(sent.size()),
                     .patterns = call.patterns};
  const Call down_call{.receive = received.data(),
                       .bytes = received.size(),
                       .send_blocks = Blocks::equal(received.size()),
                       .patterns = call.patterns};
  if (team.leads()) {
    co_await relay_as_leader(team, up_call, down_call, plan, sent_bytes, received_bytes);
  } else {
    co_await up.run(team.node(), up_call);
    co_await down.run(team.node(), down_call);
  }

  rows.incoming.for_each([&](int rank, Block part) {
    copy_bytes(call.receive_blocks[rank].part(start, 0).in(call.receive).data(),
               part.in(received.data()));
  });
}

Task exchange_inside_node(Team team, Call call, const Plan& plan) {
  const std::span<const int> neighbours = team.layout().ranks_on(team.layout().my_node());
  const ScratchArray<Block> outgoing(neighbours.size());
  const ScratchArray<Block> incoming(neighbours.size());
  for (std::size_t i = 0; i < neighbours.size(); ++i) {
    outgoing[i] = call.send_blocks[neighbours[i]];
    incoming[i] = call.receive_blocks[neighbours[i]];
  }
  call.send_blocks = Blocks::listed(outgoing.items());
  call.receive_blocks = Blocks::listed(incoming.items());
  co_await plan.steps[3].run(team.node(3), call);
}

bool is_remote(const Layout& layout, int rank) { return layout.node_of(rank) != layout.my_node(); }

}  // namespace

Task alltoall(Team team, Call call, const Plan& plan) {
  const Layout& layout = team.layout();
  const Task inside = exchange_inside_node(team, call, plan);
  inside.start();

  const std::size_t blocks_held = layout.shape().most_per_node * layout.size();
  const Segments rounds = rounds_for(call.send_blocks[0].bytes, blocks_held, plan.segment);
  for (std::size_t round = 0; round < rounds.count(); ++round) {
    const auto bytes_of = [&](int rank) {
      return is_remote(layout, rank) ? rounds[round].bytes : 0;
    };
    const auto in_matrix = [&](int /*row*/, int column) {
      return bytes_of(layout.ranks_by_node()[column]);
    };
    const NodeOrder row(layout, bytes_of);
    co_await relay(team, call, plan, {row, row}, round * rounds.length(), in_matrix, in_matrix);
  }
  co_await inside;
}

Task alltoallv(Team team, Call call, const Plan& plan) {
  const Layout& layout = team.layout();
  const int ranks = layout.size();
  const Task inside = exchange_inside_node(team, call, plan);
  inside.start();

  const Channel everyone = team.everyone();
  Pending long_blocks = everyone.batch();
  for (int distance = 1; distance < ranks; ++distance) {
    const int to = (layout.rank() + distance) % ranks;
    const int from = (layout.rank() + ranks - distance) % ranks;
    if (is_remote(layout, from) && call.block_from(from).size() > plan.segment) {
      everyone.receive(long_blocks, from, call.block_from(from));
    }
    if (is_remote(layout, to) && call.block_for(to).size() > plan.segment) {
      everyone.send(long_blocks, to, call.block_for(to));
    }
  }

  const auto row_of = [&](const Blocks& blocks) {
    return NodeOrder(layout, [&](int rank) {
      return is_remote(layout, rank) ? relayed_bytes(blocks[rank].bytes, plan) : 0;
    });
  };
  const NodeOrder outgoing = row_of(call.send_blocks);
  const NodeOrder incoming = row_of(call.receive_blocks);

  // Each rank tells its leader the sizes of its outgoing row, then those of its incoming row.
  const ScratchArray<std::size_t> mine(2 * ranks);
  std::size_t* next = mine.data();
  for (const NodeOrder* row : {&outgoing, &incoming}) {
    row->for_each([&](int /*rank*/, Block part) { *next++ = part.bytes; });
  }
  const ScratchArray<std::size_t> told(team.leads() ? layout.shape().on_my_node * mine.size() : 0);
  co_await tell_leader(team.node(), 0, mine.items(), told);

  const auto sent = [&](int row, int column) { return told[row * mine.size() + column]; };
  const auto received = [&](int row, int column) { return sent(row, ranks + column); };
  co_await relay(team, call, plan, {outgoing, incoming}, 0, sent, received);
  co_await inside;
  co_await long_blocks;
}

}  // namespace openhcoll::tiered
