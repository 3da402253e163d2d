#include "tests/rte/reference/buffer.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace openhcoll::testing {
namespace {

constexpr std::byte guard{0xa5};
constexpr std::ptrdiff_t guard_slots = 67;  // odd, so that buffers are not aligned for vectors

std::string in_hex(std::span<const std::byte> bytes) {
  std::string text;
  for (const std::byte byte : bytes) {
    for (const int shift : {4, 0})
      text += "0123456789abcdef"[std::to_integer<int>(byte) >> shift & 15];
  }
  return text;
}

}  // namespace

Shape::Shape(Layout item_layout, int item_width)
    : layout(item_layout), width(item_width), extent(item_width) {
  switch (layout) {
    case Layout::predefined:
    case Layout::contiguous: break;
    case Layout::strided:
      step = 2;
      extent = 2 * width - 1;
      break;
    case Layout::padded: extent = width + 1; break;
    case Layout::negative_bound:
      first = -2;
      step = 2;
      extent = 2 * width + 1;
      break;
    case Layout::reversed:
      first = width - 1;
      step = -1;
      break;
    case Layout::shifted: first = 3; break;
    case Layout::backwards: extent = -width; break;
  }
}

std::ptrdiff_t Region::lowest() const {
  const std::ptrdiff_t item = shape.extent < 0 && items > 0 ? std::ptrdiff_t(items) - 1 : 0;
  return origin + shape.slot(item, shape.step < 0 ? shape.width - 1 : 0);
}

std::ptrdiff_t Region::end() const {
  const std::ptrdiff_t item = shape.extent > 0 && items > 0 ? std::ptrdiff_t(items) - 1 : 0;
  return origin + shape.slot(item, shape.step > 0 ? shape.width - 1 : 0) + 1;
}

Buffer::Buffer(const Element& element, std::vector<Region> regions)
    : element_(&element), regions_(std::move(regions)) {
  std::ptrdiff_t lowest = 0;
  std::ptrdiff_t end = 0;
  for (const Region& region : regions_) {
    lowest = std::min(lowest, region.lowest());
    end = std::max(end, region.end());
  }
  const auto extent = static_cast<std::ptrdiff_t>(element.extent);
  address_offset_ = (guard_slots - lowest) * extent;
  actual_.resize(address_offset_ + (end + guard_slots) * extent);
  expected_.resize(actual_.size());
}

/// Calls visit(offset in the buffer, offset among the elements, bytes).
template <typename Visit>
void Buffer::for_each_run(const Region& region, Visit visit) const {
  const Shape& shape = region.shape;
  const auto extent = static_cast<std::ptrdiff_t>(element_->extent);
  const auto items = static_cast<std::ptrdiff_t>(region.items);
  const std::ptrdiff_t origin = address_offset_ + region.origin * extent;
  if (items > 0 && shape.step == 1 && shape.extent == shape.width) {
    visit(origin + shape.first * extent, 0, items * shape.width * extent);
    return;
  }
  for (std::ptrdiff_t item = 0; item < items; ++item) {
    for (std::ptrdiff_t element = 0; element < shape.width; ++element) {
      visit(origin + shape.slot(item, element) * extent, (item * shape.width + element) * extent,
            extent);
    }
  }
}

void Buffer::clear() {
  std::ranges::fill(actual_, guard);
  std::ranges::fill(expected_, guard);
}

void Buffer::put(const Region& region, std::span<const std::byte> elements) {
  for_each_run(region, [&](std::size_t at, std::size_t from, std::size_t bytes) {
    std::memcpy(&actual_[at], &elements[from], bytes);
  });
  expect(region, elements);
}

void Buffer::expect(const Region& region, std::span<const std::byte> elements) {
  for_each_run(region, [&](std::size_t at, std::size_t from, std::size_t bytes) {
    std::memcpy(&expected_[at], &elements[from], bytes);
  });
}

void Buffer::excuse(const Region& region) {
  const std::size_t extent = element_->extent;
  excused_.resize(actual_.size() / extent);
  for_each_run(region, [&](std::size_t at, std::size_t /*from*/, std::size_t bytes) {
    std::fill_n(excused_.begin() + std::ptrdiff_t(at / extent), bytes / extent, true);
  });
}

std::string Buffer::compare_with(const std::vector<std::byte>& wanted) const {
  if (!used() || std::memcmp(actual_.data(), wanted.data(), actual_.size()) == 0) return "";
  const std::size_t extent = element_->extent;
  for (std::size_t slot = 0; slot * extent < actual_.size(); ++slot) {
    if (slot < excused_.size() && excused_[slot]) continue;
    const std::span is(&actual_[slot * extent], extent);
    const std::span should_be(&wanted[slot * extent], extent);
    if (std::memcmp(is.data(), should_be.data(), extent) == 0) continue;
    const bool gap = std::ranges::all_of(should_be, [](std::byte byte) { return byte == guard; });
    if (!gap && element_->same(is.data(), should_be.data())) continue;
    const std::ptrdiff_t offset = std::ptrdiff_t(slot * extent) - address_offset_;
    return "byte " + std::to_string(offset) + " holds " + in_hex(is) + ", not " +
           in_hex(should_be) + (gap ? " (a gap)" : "");
  }
  return "";
}

}  // namespace openhcoll::testing
