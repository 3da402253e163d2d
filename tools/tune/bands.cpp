#include "tools/tune/bands.hpp"

#include <bit>
#include <set>

namespace openhcoll::tune {
namespace {

using bench::Cell;

constexpr std::size_t usual_largest_block = 16 * mib;
constexpr std::size_t usual_largest_buffer = 32 * mib;
/// Up to here a call's time hardly grows with its size, so the bands can be wider.
constexpr std::size_t short_message = kib;

Cell cell_of(Kind kind, std::size_t bytes) { return Cell::usual({kind}, bytes); }

std::size_t usual_limit(Kind kind, int ranks) {
  const std::size_t blocks = block_counts(family_of(kind), ranks).larger();
  std::size_t limit = usual_largest_block;
  while (limit * blocks > usual_largest_buffer) limit /= 2;
  return limit;
}

Band band_of_all_sizes(Kind kind, int ranks) {
  if (kind == OPENHCOLL_BARRIER) return {{}, {cell_of(kind, 0)}, {cell_of(kind, 0)}};
  Band band;
  for (std::size_t bytes = 8; bytes <= std::min(2 * mib, usual_limit(kind, ranks)); bytes *= 4) {
    if (band.for_proof.size() % 3 == 1) band.for_search.push_back(cell_of(kind, bytes));
    band.for_proof.push_back(cell_of(kind, bytes));
  }
  return band;
}

/// The band has no cells if no multiple of the element's size lies in `bytes`.
Band band_over(Range bytes, Kind kind) {
  const std::size_t element = bench::size_of(cell_of(kind, 0).type);
  const std::size_t first = round_up(std::max<std::size_t>(bytes.least, 1), element);
  const std::size_t last = bytes.most / element * element;
  if (first > last) return {bytes};
  const std::size_t middle = std::clamp((first + last) / 16 * 8, first, last);
  Band band{bytes, {cell_of(kind, middle)}};
  for (const std::size_t size : std::set{first, middle, last}) {
    band.for_proof.push_back(cell_of(kind, size));
  }
  return band;
}

}  // namespace

std::vector<Band> bands_of(Kind kind, Range sizes, const Rules& rules, const Target& target,
                           std::span<const std::size_t> called) {
  if (!rules_see_size(kind)) {
    return {band_of_all_sizes(kind, target.shape.ranks)};
  }
  if (sizes.most == Range::no_limit) {
    sizes.most = std::max(sizes.least, usual_limit(kind, target.shape.ranks));
    if (!called.empty())
      sizes.most =
          std::max(sizes.least, std::bit_ceil(std::max(std::ranges::max(called), short_message)));
  }
  std::set ends{sizes.most};
  for (std::size_t end = 16; end < sizes.most; end *= end < short_message ? 4 : 2) {
    if (end > sizes.least) ends.insert(end);
  }
  for (const PlanRange& range : target.plans(rules, kind)) {
    if (sizes.contains(range.most_bytes)) ends.insert(range.most_bytes);
  }

  std::vector<Band> bands;
  std::size_t start = sizes.least;
  for (const std::size_t end : ends) {
    const Band band = band_over({start, end}, kind);
    const bool is_called = called.empty() || std::ranges::any_of(called, [&](auto size) {
                             return band.bytes.contains(size);
                           });
    if (!band.for_proof.empty() && is_called) bands.push_back(band);
    start = end + 1;
  }
  return bands;
}

}  // namespace openhcoll::tune
