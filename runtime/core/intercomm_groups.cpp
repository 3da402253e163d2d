#include "runtime/core/intercomm_groups.hpp"

#include <algorithm>

#include "runtime/core/runtime.hpp"

namespace openhcoll {

std::shared_ptr<IntercommGroups> IntercommGroups::make(Runtime& runtime, std::vector<int> processes,
                                                       int local_size, int rank) {
  const auto first_remote = processes.begin() + local_size;
  const int remote_size = static_cast<int>(processes.size()) - local_size;
  const bool is_first = processes.front() < *first_remote;
  std::vector<int> local(processes.begin(), first_remote);
  if (!is_first) std::ranges::rotate(processes, first_remote);
  std::shared_ptr<Group> both =
      runtime.make_group(std::move(processes), is_first ? rank : remote_size + rank);
  if (!both) return nullptr;
  return std::make_shared<IntercommGroups>(runtime, std::move(both),
                                           runtime.make_group(std::move(local), rank),
                                           is_first ? local_size : 0);
}

IntercommGroups::IntercommGroups(const Runtime& runtime, std::shared_ptr<Group> both,
                                 std::shared_ptr<Group> local, int first_remote_rank)
    : both_(std::move(both)), local_(std::move(local)), first_remote_rank_(first_remote_rank) {
  const std::span<const int> processes = both_->layout.processes();
  const bool has_fixed_order = runtime.settings().reproducible;
  const auto plan_for = [&plans = local_->plans, has_fixed_order](Kind kind,
                                                                  const Call& step) -> const Plan& {
    const bool is_reduction = step.reduction != nullptr;
    const Traits traits{.commutative = !is_reduction || step.reduction->commutative,
                        .fixed_order = is_reduction && has_fixed_order,
                        .internal = true};
    return plans.choose(kind, traits, step.bytes).plan;
  };
  intercomm_ = {
      .remote = {processes.subspan(first_remote_rank, processes.size() - local_->layout.size()),
                 -1},
      .local = &local_->layout,
      .local_patterns = &local_->patterns,
      .plan_for = plan_for,
      .has_fixed_order = has_fixed_order,
      .spans_nodes = both_->layout.node_count() > 1};
}

}  // namespace openhcoll
