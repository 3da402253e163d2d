#include "algos/plan.hpp"

#include <algorithm>

namespace openhcoll {
namespace {

/// With one rank on each node, a flat plan is a step between nodes.
bool is_flat_by_switch(const Plan& plan, Subgroups groups, const Call& call) {
  return plan.composition == nullptr && groups.goes_by_switch(plan.flat, call) &&
         groups.layout().node_count() == groups.layout().size();
}

}  // namespace

Situation Step::situation(const Shape& shape, Traits traits) const {
  if (level == Level::intra) return {shape.on_my_node, sizes, traits.commutative};
  BlockSizes between_nodes = sizes;
  if (!shape.even() && scale == Scale::node) between_nodes = std::max(sizes, BlockSizes::known);
  if (!shape.even() && scale == Scale::node_squared) between_nodes = BlockSizes::pairwise;
  return {shape.nodes, between_nodes, traits.commutative};
}

std::size_t Step::multiple(const Shape& shape) const {
  const auto node = static_cast<std::size_t>(shape.most_per_node);
  const auto all = static_cast<std::size_t>(shape.ranks);
  switch (scale) {
    case Scale::node: return node;
    case Scale::node_squared: return node * node;
    case Scale::all: return all;
    case Scale::one: break;
  }
  return 1;
}

bool Composition::can_serve(Kind kind, const Shape& shape, Traits traits) {
  if (family_of(kind) == Family::neighbor) return traits.persistent;
  const bool needs_rank_order = !traits.commutative || family_of(kind) == Family::scan;
  return (shape.consecutive || !needs_rank_order) && (!traits.in_place || !has_counts(kind));
}

void Subgroups::run_by_switch(Port& port, const Choice& step, RankGroup leaders, Call call) const {
  const SwitchOrder& order = *layout_->switches();
  const auto by_place = [&]<typename T>(T /*type*/, const auto& by_node) {
    const std::span<T> list = port.scratch_array<T>(leaders.size());
    for (int place = 0; place < leaders.size(); ++place)
      list[place] = by_node[order.node_at(place)];
    return list;
  };
  const bool are_first_ranks = leaders.processes.data() == layout_->leader_processes().data() ||
                               leaders.processes.data() == layout_->processes().data();
  leaders.processes =
      are_first_ranks ? order.leader_processes() : by_place(int{}, leaders.processes);
  leaders.rank = order.place_of(leaders.rank);
  if (leaders.substituted_rank >= 0) {
    leaders.substituted_rank = order.place_of(leaders.substituted_rank);
  }
  leaders.switches = &order;

  const Family family = step.algorithm->family;
  if (family == Family::bcast || family == Family::reduce || family == Family::gather ||
      family == Family::scatter) {
    call.root = order.place_of(call.root);
  }
  if (family == Family::gather || family == Family::allgather) {
    call.receive_blocks = Blocks::listed(by_place(Block{}, call.receive_blocks));
  } else if (family == Family::scatter || family == Family::reduce_scatter) {
    call.send_blocks = Blocks::listed(by_place(Block{}, call.send_blocks));
  }
  step.run(port, leaders, call);
}

Task Plan::run(const Team& team, const Call& call) const {
  if (is_flat_by_switch(*this, team.groups(), call)) {
    return as_task(team.everyone(), [&](Port& port) { run(port, team.groups(), call); });
  }
  if (composition == nullptr) return flat.run(team.everyone(), call);
  if (composition->body == nullptr) return composition->run(team, call, *this);
  return as_task(team.everyone(), [&](Port& port) { run(port, team.groups(), call); });
}

void Plan::run(Port& port, Subgroups groups, const Call& call) const {
  if (is_flat_by_switch(*this, groups, call)) return groups.across(port, flat, port.group(), call);
  if (composition == nullptr && flat.algorithm->body != nullptr) {
    return flat.algorithm->body(port, call, flat.parameters);
  }
  if (composition != nullptr && composition->body != nullptr) {
    return composition->body(port, groups, call, *this);
  }
  port.run_task([this, groups, call](const Channel& channel) {
    return run(Team(channel.operation(), groups.layout()), call);
  });
}

Situation situation_of(Kind kind, const Shape& shape, Traits traits) {
  return {.ranks = shape.ranks,
          .sizes = block_sizes_of(kind),
          .commutative = traits.commutative,
          .in_place = traits.in_place};
}

}  // namespace openhcoll
