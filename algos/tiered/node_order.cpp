#include "algos/tiered/node_order.hpp"

namespace openhcoll::tiered {

void NodeOrder::join_nodes() {
  for (int node = 0; node < layout_->node_count(); ++node) {
    const Block& first = by_position_[layout_->first_position(node)];
    const Block& last = by_position_[layout_->first_position(node) + layout_->size_of(node) - 1];
    by_node_[node] = {first.offset, last.offset - first.offset + last.bytes};
  }
}

Segments rounds_for(std::size_t largest, std::size_t blocks_held, std::size_t segment,
                    std::size_t element_bytes) {
  return {largest, std::max(segment / blocks_held, std::size_t{1}), element_bytes};
}

}  // namespace openhcoll::tiered
