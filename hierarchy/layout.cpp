#include "hierarchy/layout.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace openhcoll {

Layout::Layout(std::vector<int> processes, int rank, std::span<const int> node_of_process)
    : rank_(rank), processes_(std::move(processes)) {
  shape_.ranks = static_cast<int>(processes_.size());
  number_nodes(node_of_process);
  sort_by_node();
  my_index_ = index_in_node(rank_);
  for (const int local : ranks_on(my_node())) local_processes_.push_back(processes_[local]);

  shape_.on_my_node = size_of(my_node());
  shape_.consecutive = std::ranges::is_sorted(node_of_);
  for (int node = 0; node < node_count(); ++node) {
    shape_.most_per_node = std::max(shape_.most_per_node, size_of(node));
  }
}

int Layout::index_in_node(int rank) const {
  const std::span<const int> neighbours = ranks_on(node_of(rank));
  return static_cast<int>(std::ranges::lower_bound(neighbours, rank) - neighbours.begin());
}

void Layout::number_nodes(std::span<const int> node_of_process) {
  std::unordered_map<int, int> numbers;
  node_of_.reserve(processes_.size());
  for (const int process : processes_) {
    const auto [entry, is_new] =
        numbers.try_emplace(node_of_process[process], static_cast<int>(numbers.size()));
    if (is_new) leader_processes_.push_back(process);
    node_of_.push_back(entry->second);
  }
  shape_.nodes = static_cast<int>(numbers.size());
}

/// A counting sort, so the cost grows in step with the ranks.
void Layout::sort_by_node() {
  first_position_.assign(node_count() + 1, 0);
  for (const int node : node_of_) ++first_position_[node + 1];
  std::partial_sum(first_position_.begin(), first_position_.end(), first_position_.begin());

  std::vector<int> next_position = first_position_;
  ranks_by_node_.resize(processes_.size());
  for (int rank = 0; rank < size(); ++rank) ranks_by_node_[next_position[node_of_[rank]]++] = rank;
}

}  // namespace openhcoll
