#include "runtime/buffers/user_op.hpp"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "base/pool.hpp"
#include "kernels/copy.hpp"

namespace openhcoll {
namespace {

/// So that the op finds in the cache what has just been copied for it.
constexpr std::int64_t most_bytes_at_a_time = 32 * kib;

/// Room for elements in their own layout, aligned as an array of them would be. It has an element's
/// margin on both sides, because an op may assign whole structs, padding and all.
class LaidOut {
 public:
  LaidOut(const openhcoll_datatype& type, std::int64_t count) {
    const std::int64_t step = std::abs(type.extent);
    const std::int64_t margin = step + static_cast<std::int64_t>(cache_line);
    const std::int64_t lowest =
        type.data_offset + std::min<std::int64_t>(0, (count - 1) * type.extent);
    room_ = Scratch((count - 1) * step + type.data_extent + 2 * margin);
    const std::byte* address = displaced(room_.data(), margin - lowest);
    const auto excess = reinterpret_cast<std::uintptr_t>(address) % cache_line;
    elements_ = {displaced(address, -static_cast<std::int64_t>(excess)), count, type};
  }

  const Elements* operator->() const { return &elements_; }

 private:
  Scratch room_;
  Elements elements_{};
};

}  // namespace

UserOp::UserOp(const Host& host, Engine* engine, const openhcoll_collective& collective)
    : host_(host),
      engine_(engine),
      type_(completed(*collective.receive.type)),
      op_(collective.host_op),
      reduction_{.host_op = this,
                 .element_bytes = std::max<std::size_t>(type_.size, 1),
                 .commutative = collective.op == OPENHCOLL_HOST_OP_COMMUTATIVE} {}

void UserOp::apply(std::byte* out, const std::byte* left, const std::byte* right,
                   std::size_t bytes) const {
  if (bytes == 0) return;
  std::optional<Engine::Unlocked> unlocked;
  if (engine_ != nullptr) unlocked.emplace(*engine_);
  const bool has_no_gaps = is_contiguous(type_, 2);
  if (has_no_gaps && bytes <= most_bytes_at_a_time)
    return apply_to_contiguous(out, left, right, bytes);

  const auto count = static_cast<std::int64_t>(bytes) / type_.size;
  const std::int64_t at_a_time = std::max<std::int64_t>(
      most_bytes_at_a_time / std::max(std::abs(type_.extent), type_.size), 1);
  for (std::int64_t first = 0; first < count; first += at_a_time) {
    const std::int64_t offset = first * type_.size;
    const std::int64_t part = std::min(at_a_time, count - first);
    if (has_no_gaps) {
      apply_to_contiguous(out + offset, left + offset, right + offset, part * type_.size);
    } else {
      apply_in_own_layout(out + offset, left + offset, right + offset, part);
    }
  }
}

void UserOp::apply_to_contiguous(std::byte* out, const std::byte* left, const std::byte* right,
                                 std::size_t bytes) const {
  const Scratch spare(out == left ? bytes : 0);
  std::byte* result = out == left ? spare.data() : out;
  copy_bytes(result, right, bytes);
  host_.reduce(displaced(left, -type_.data_offset), displaced(result, -type_.data_offset),
               static_cast<std::int64_t>(bytes) / type_.size, type_.host_type, op_);
  copy_bytes(out, result, bytes);
}

void UserOp::apply_in_own_layout(std::byte* out, const std::byte* left, const std::byte* right,
                                 std::int64_t count) const {
  const LaidOut lower(type_, count);
  const LaidOut result(type_, count);
  lower->unpack(host_, left);
  result->unpack(host_, right);
  host_.reduce(lower->address, result->address, count, type_.host_type, op_);
  result->pack(host_, out);
}

}  // namespace openhcoll
