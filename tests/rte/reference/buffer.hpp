#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "tests/rte/reference/case.hpp"

namespace openhcoll::testing {

/// Where the elements of an item lie, counted in elements from the item's address.
struct Shape {
  Shape(Layout item_layout, int item_width);

  std::ptrdiff_t slot(std::ptrdiff_t item, std::ptrdiff_t element) const {
    return item * extent + first + element * step;
  }

  Layout layout;
  int width;
  std::ptrdiff_t first = 0;
  std::ptrdiff_t step = 1;
  std::ptrdiff_t extent;
};

struct Region {
  Shape shape;
  std::size_t items = 0;
  std::ptrdiff_t origin = 0;  // in elements from the buffer's address

  /// The slots that it may touch, from `lowest` to just before `end`.
  std::ptrdiff_t lowest() const;
  std::ptrdiff_t end() const;
};

/// Memory for a collective, beside what it should hold afterwards. Guard bytes fill the gaps and
/// surround the whole.
class Buffer {
 public:
  /// Stands for an argument that MPI ignores.
  Buffer() = default;
  Buffer(const Element& element, std::vector<Region> regions);

  bool used() const { return !regions_.empty(); }
  std::byte* address() { return actual_.data() + address_offset_; }
  /// With the guards.
  std::span<std::byte> storage() { return actual_; }
  const std::vector<Region>& regions() const { return regions_; }

  void clear();
  /// Input, which must still be there afterwards unless `expect` says otherwise.
  void put(const Region& region, std::span<const std::byte> elements);
  void expect(const Region& region, std::span<const std::byte> elements);
  /// MPI leaves open what the region holds afterwards.
  void excuse(const Region& region);

  /// Empty if the buffer is as expected.
  std::string check() const { return compare_with(expected_); }
  std::string check_against(const Buffer& other) const { return compare_with(other.actual_); }

 private:
  template <typename Visit>
  void for_each_run(const Region& region, Visit visit) const;
  std::string compare_with(const std::vector<std::byte>& wanted) const;

  const Element* element_ = nullptr;
  std::vector<Region> regions_;
  std::ptrdiff_t address_offset_ = 0;
  std::vector<std::byte> actual_;
  std::vector<std::byte> expected_;
  std::vector<bool> excused_;  // by slot; may be short
};

}  // namespace openhcoll::testing
