#include "runtime/core/plan_cache.hpp"

#include "algos/intercomm/intercomm.hpp"
#include "algos/registry/fast_path_limit.hpp"
#include "runtime/host/host.hpp"

namespace openhcoll {
namespace {

/// Other threads may be waiting for the engine's lock meanwhile.
constexpr std::size_t longest_copy_under_lock = 256 * kib;

}  // namespace

std::vector<PlanCache::SizedPlan> PlanCache::build_table(Kind kind, Traits traits) {
  std::vector<SizedPlan> table;
  for (const auto& [most_bytes, plan] :
       select_plans(rules_, kind, shape_, traits, options_.conditions)) {
    table.push_back({most_bytes, plan, &statistics_.counter_for(kind, plan, shape_), {}});
  }
  add_routes(table, kind, traits);
  if (options_.announces && !traits.internal) announce(kind, table);
  return table;
}

const PlanCache::SizedPlan& PlanCache::between_groups(Kind kind) {
  if (kind == OPENHCOLL_BARRIER) return choose(kind, {.internal = true}, 0);
  std::optional<SizedPlan>& known = between_groups_[kind];
  if (known) return *known;
  const Plan plan{.composition = &intercomm::form_of(kind)};
  // A step within a large group can have much longer messages than the call.
  const bool is_small = shape_.ranks <= 2 * intercomm::most_ranks_served_directly;
  const std::size_t limit =
      shape_.nodes == 1 ? options_.slot_bytes.value_or(0) : longest_fast_message_over_network;
  known.emplace(SizedPlan{
      Range::no_limit,
      plan,
      &statistics_.counter_for(kind, plan, shape_),
      {.byte_limit = is_small ? limit + 1 : longest_fast_message_over_network / shape_.ranks}});
  // Only its arguments mean the same as within one group.
  if (kind == OPENHCOLL_ALLREDUCE) {
    known->route.plan = &known->plan;
    known->route.least_bytes = 1;
    choose_route_functions(known->route, kind, shape_, false);
  }
  return *known;
}

void PlanCache::announce(Kind kind, const std::vector<SizedPlan>& table) const {
  std::string line = std::string(name_of(kind)) + " (ranks: " + std::to_string(shape_.ranks) +
                     ", nodes: " + std::to_string(shape_.nodes) + "):";
  std::size_t first_bytes = 0;
  for (const SizedPlan& entry : table) {
    line += " " + entry.counter->name + " from " + std::to_string(first_bytes) + " B;";
    first_bytes = entry.most_bytes + 1;
  }
  line.pop_back();
  log_line(line);
}

void PlanCache::add_routes(std::vector<SizedPlan>& table, Kind kind, Traits traits) const {
  const bool in_shared_memory = shape_.nodes == 1 && options_.slot_bytes.has_value();
  const std::size_t one_slot = options_.slot_bytes.value_or(longest_fast_message_over_network);
  const FastRoute* next = nullptr;
  for (std::size_t i = table.size(); i-- > 0;) {
    SizedPlan& entry = table[i];
    // A route must tell by itself whether a call is of its plan's sizes. A barrier has no size, and
    // uneven blocks choose their plan by their average, which only the checks work out.
    if (block_sizes_of(kind) != BlockSizes::equal || kind == OPENHCOLL_BARRIER) next = nullptr;
    const auto longest_with = [&](std::size_t longest_in_node) {
      return longest_fast_call(kind, entry.plan, entry.most_bytes, shape_, longest_in_node);
    };
    const auto add = [&](FastRoute& route, std::optional<std::size_t> longest, bool in_one_slot) {
      route = {.least_bytes = i == 0 ? 1 : table[i - 1].most_bytes + 1,
               .plan = &entry.plan,
               .counter = entry.counter,
               .next = next,
               .is_for_alltoall_in_place = traits.in_place};
      if (!longest || (i != 0 && *longest < route.least_bytes)) return;
      route.byte_limit = *longest + 1;
      choose_route_functions(route, kind, shape_, in_one_slot);
      next = &route;
    };
    if (shape_.ranks == 1) {
      add(entry.long_copy_route, longest_with(Range::no_limit - 1), false);
      add(entry.route, longest_with(longest_copy_under_lock), true);
      continue;
    }
    if (in_shared_memory)
      add(entry.general_route, longest_with(std::max(options_.longest_eager, one_slot)), false);
    add(entry.route, longest_with(one_slot), in_shared_memory);
  }
}

}  // namespace openhcoll
