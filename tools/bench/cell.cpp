#include "tools/bench/cell.hpp"

#include <limits>

#include "base/bytes.hpp"

namespace openhcoll::bench {

std::size_t size_of(Type type) {
  if (type == Type::byte) return 1;
  return type == Type::int32 || type == Type::float32 ? 4 : 8;
}

Cell Cell::usual(Collective collective, std::size_t bytes) {
  const Type type = reduces(collective.family()) ? Type::float64 : Type::byte;
  return {collective, collective.kind == OPENHCOLL_BARRIER ? 0 : round_up(bytes, size_of(type)),
          type};
}

bool Cell::fits_int(int ranks) const {
  const bool adds_up_counts = block_sizes_of(collective.kind) != BlockSizes::equal ||
                              collective.family() == Family::reduce_scatter;
  const int blocks = collective.family() == Family::neighbor ? ring_neighbors : ranks;
  const std::size_t limit = std::numeric_limits<int>::max() / (adds_up_counts ? blocks : 1);
  return count() <= limit;
}

std::string Cell::description() const {
  return collective.name() + " of " + std::to_string(bytes) + (bytes == 1 ? " byte" : " bytes");
}

std::string Cell::operation() const {
  return std::string(op_names[static_cast<std::size_t>(op)]) + " of " +
         std::string(type_names[static_cast<std::size_t>(type)]);
}

}  // namespace openhcoll::bench
