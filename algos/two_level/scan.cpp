// Scan inside each node. The leaders scan their nodes' totals, and each rank puts the total of all
// earlier nodes in front of its result. The nodes hold runs of ranks.
//
// The first node is led by its last rank, and nobody needs the last node's total. So on those two
// no rank waits for a higher one, and successive calls overlap.
#include "algos/two_level/catalogue.hpp"
#include "algos/two_level/node_order.hpp"

namespace openhcoll::two_level {
namespace {

void scan_segment(Port& port, Subgroups groups, const Call& whole, const Plan& plan, Block part) {
  const auto& [inside, across, down, unused] = plan.steps;
  const Call call = whole.narrowed_to(part);
  const RankGroup node = groups.node();
  const int last = node.size() - 1;
  const bool has_node_prefix = !call.exclusive || node.rank != 0;

  const Layout& layout = groups.layout();
  const int root = layout.size_of(0) - 1;
  const int leader = groups.leader_index(root);
  const bool is_total_needed = layout.my_node() != layout.node_count() - 1;
  const bool has_total = is_total_needed && node.rank == last;

  // The last rank works out the node's total. For an exscan, that takes its own input once more.
  const Bytes total = port.scratch(call.bytes);
  if (has_total ? call.exclusive : node.rank == leader) port.copy(total.data(), call.input());
  inside.run(port, node, call);
  if (has_total && !call.exclusive) {
    port.copy(total.data(), call.output());
  } else if (has_total && has_node_prefix) {
    port.reduce(*call.reduction, total, call.receive, total.data());
  }
  port.among(node, [&](Port& local) {
    if (!is_total_needed || leader == last) return;
    if (node.rank == last) local.send(leader, total);
    if (node.rank == leader) local.receive(last, total);
  });

  Call earlier_nodes = call;
  earlier_nodes.send = earlier_nodes.receive = total.data();
  earlier_nodes.exclusive = true;
  if (groups.leads(root)) across.run(port, groups.leaders(root), earlier_nodes);
  if (layout.my_node() == 0) return;

  down.run(port, node, earlier_nodes);
  if (has_node_prefix) {
    port.reduce(*call.reduction, call.output(), total.data(), call.receive);
  } else {
    port.copy(call.receive, total);
  }
}

}  // namespace

void scan(Port& port, Subgroups groups, const Call& call, const Plan& plan) {
  in_rounds(scan_segment, port, groups, call, plan, call.bytes, 1);
}

}  // namespace openhcoll::two_level
