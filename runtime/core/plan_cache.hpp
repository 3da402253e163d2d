#pragma once

#include <array>
#include <optional>
#include <vector>

#include "algos/plan.hpp"
#include "base/immovable.hpp"
#include "runtime/config/rules/selector.hpp"
#include "runtime/core/fast_route.hpp"
#include "runtime/monitor/statistics.hpp"

namespace openhcoll {

/// The rules, worked out for the groups of one shape. Each collective's table is built when it is
/// first called; after that, choosing is a scan of two or three sizes.
class PlanCache : Immovable {
 public:
  struct SizedPlan {
    std::size_t most_bytes;
    Plan plan;
    Statistics::PlanCounter* counter;
    FastRoute route;
    FastRoute general_route;    // for messages of several slots, and data with gaps
    FastRoute long_copy_route;  // on one rank. It needs no lock, which a staged call would hold.

    /// Which no message or block of a call on the fast path reaches.
    std::size_t fast_byte_limit() const {
      return std::max(route.byte_limit, general_route.byte_limit);
    }
    const FastRoute& route_for(std::size_t bytes) const {
      return bytes < route.byte_limit ? route : general_route;
    }
  };

  /// The first route that a call may try unchecked, or null: for blocking calls and nonblocking
  /// ones, and by kind.
  using Routes = std::array<std::array<const FastRoute*, kind_count>, OPENHCOLL_NONBLOCKING + 1>;

  struct Options {
    Conditions conditions;
    std::optional<std::size_t> slot_bytes;  // if this node has shared memory
    std::size_t longest_eager = 0;          // message of several slots
    bool announces = false;                 // each table, when it is built
  };

  PlanCache(const Rules& rules, const Shape& shape, Statistics& statistics, Options options)
      : rules_(rules), shape_(shape), statistics_(statistics), options_(options) {}

  const SizedPlan& choose(Kind kind, Traits traits, std::size_t bytes) {
    // Each of these three applies to other collectives, so they can share a table.
    const bool usual = traits.commutative && !traits.in_place && !traits.persistent;
    const int variant = (traits.internal ? 2 : 0) + (usual ? 0 : 1);
    std::vector<SizedPlan>& table = tables_[kind][traits.fixed_order ? 4 : variant];
    if (table.empty()) table = build_table(kind, traits);
    const SizedPlan* entry = table.data();
    while (bytes > entry->most_bytes) ++entry;
    return *entry;
  }

  /// For an intercommunicator whose two groups together have this shape.
  const SizedPlan& between_groups(Kind kind);

  /// After a call of this kind and form has been admitted.
  void open_route(Kind kind, Form form) {
    const FastRoute& shortest = choose(kind, {}, 0).route;
    routes_[form][kind] = shortest.is_open() ? &shortest : shortest.next;
  }
  const Routes& routes() const { return routes_; }

  /// After the rules have changed. No plan may be in use.
  void clear() {
    tables_ = {};
    routes_ = {};
  }

 private:
  std::vector<SizedPlan> build_table(Kind kind, Traits traits);
  void add_routes(std::vector<SizedPlan>& table, Kind kind, Traits traits) const;
  void announce(Kind kind, const std::vector<SizedPlan>& table) const;

  const Rules& rules_;
  Shape shape_;
  Statistics& statistics_;
  Options options_;
  std::array<std::array<std::vector<SizedPlan>, 5>, kind_count> tables_;
  std::array<std::optional<SizedPlan>, kind_count> between_groups_;
  Routes routes_{};
};

}  // namespace openhcoll
