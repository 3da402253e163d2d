// How one call is carried out: by one algorithm over the whole group, or by a two-level composition
// with an algorithm for each of its steps.
#pragma once

#include <array>
#include <span>

#include "algos/algorithm.hpp"
#include "hierarchy/layout.hpp"

namespace openhcoll {

/// The facts about a call, other than its size, that choose its algorithms.
struct Traits {
  bool commutative = true;
  bool in_place = false;     // of an alltoall
  bool fixed_order = false;  // of a reduction whose bits must not depend on placement or tuning
  bool persistent = false;   // of a neighbourhood collective
  bool internal = false;     // not a call of the program's, so the host cannot run it
};

enum class Level { intra, inter };

/// One collective that a composition runs inside each node, or between the leaders.
struct Step {
  /// A step's message, or block, in multiples of the call's.
  enum class Scale { one, node, node_squared, all };

  Level level;
  Kind kind;
  Scale scale = Scale::one;
  BlockSizes sizes = BlockSizes::equal;  // if the nodes are even
  bool or_own_family = false;            // an algorithm of the call's own family can run it too

  Situation situation(const Shape& shape, Traits traits) const;
  std::size_t multiple(const Shape& shape) const;
};

struct Plan;

/// The three groups that a communicator's messages travel in.
class Subgroups {
 public:
  explicit Subgroups(const Layout& layout) : layout_(&layout) {}

  const Layout& layout() const { return *layout_; }

  RankGroup everyone() const {
    return {layout_->processes(), layout_->rank(), 0,
            layout_->node_count() == 1 ? layout_->localities() : nullptr};
  }

  /// Steps that overlap in time take different streams, from 2 up.
  RankGroup node(unsigned stream = 2) const {
    return {layout_->local_processes(), layout_->my_index(), stream, layout_->localities()};
  }

  /// The root leads its own node, which saves a hop. Rank 0 is a leader in any case.
  RankGroup leaders(int root = 0) const {
    return {.processes = layout_->leader_processes(),
            .rank = layout_->my_node(),
            .stream = 1,
            .substituted_rank = layout_->node_of(root),
            .substitute = layout_->processes()[root]};
  }

  /// The leader's rank in `node()`.
  int leader_index(int root = 0) const {
    return layout_->node_of(root) == layout_->my_node() ? layout_->index_in_node(root) : 0;
  }
  bool leads(int root = 0) const { return layout_->my_index() == leader_index(root); }

  /// Runs a step among one rank of each node. `leaders`, the root and the blocks go by node number.
  void across(Port& port, const Choice& step, const RankGroup& leaders, const Call& call) const {
    if (!goes_by_switch(step, call)) return step.run(port, leaders, call);
    run_by_switch(port, step, leaders, call);
  }
  /// An op that does not commute needs the nodes in rank order.
  bool goes_by_switch(const Choice& step, const Call& call) const {
    return layout_->shape().switches && step.algorithm->follows_switches &&
           (!reduces(step.algorithm->family) || call.reduction->commutative);
  }

 private:
  void run_by_switch(Port& port, const Choice& step, RankGroup leaders, Call call) const;

  const Layout* layout_;
};

/// The same groups as channels of one operation.
class Team {
 public:
  Team(Operation& operation, const Layout& layout) : operation_(&operation), groups_(layout) {}

  Subgroups groups() const { return groups_; }
  const Layout& layout() const { return groups_.layout(); }
  Channel everyone() const { return {*operation_, groups_.everyone()}; }
  Channel node() const { return {*operation_, groups_.node()}; }
  Channel leaders(int root = 0) const { return {*operation_, groups_.leaders(root)}; }

 private:
  Operation* operation_;
  Subgroups groups_;
};

/// A collective made of others: its two-level form, or that for an intercommunicator. Like an
/// algorithm, it has a `body` or a `run`.
struct Composition {
  using Body = void(Port&, Subgroups, const Call&, const Plan&);

  Body* body = nullptr;
  Task (*run)(Team, Call, const Plan&) = nullptr;
  std::span<const Step> steps;
  std::size_t default_segment = 0;  // bytes that pass through the levels at a time
  bool takes_leaders = false;       // several on a node, each for a slice of the message
  std::string_view name = "two_level";

  /// The rank order of an op or a prefix survives the hierarchy only if nodes hold runs of ranks.
  /// Only a persistent neighbourhood collective repays the search for its routes.
  static bool can_serve(Kind kind, const Shape& shape, Traits traits);
};

struct Plan {
  static constexpr std::size_t most_steps = 4;

  Choice flat;  // unless there is a composition
  const Composition* composition = nullptr;
  std::size_t segment = 0;                 // of the composition; at least 1
  int leaders = 1;                         // on a node, if the composition takes several
  std::array<Choice, most_steps> steps{};  // in the order of the composition's steps

  bool is_for_host() const { return flat.algorithm == &host_algorithm; }

  /// The plan outlives the task.
  Task run(const Team& team, const Call& call) const;
  /// The same on a port whose group is `groups.everyone()`.
  void run(Port& port, Subgroups groups, const Call& call) const;

  bool operator==(const Plan&) const = default;
};

/// For a flat plan.
Situation situation_of(Kind kind, const Shape& shape, Traits traits);

}  // namespace openhcoll
