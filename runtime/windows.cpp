#include "runtime/windows.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "base/pool.hpp"
#include "runtime/datatype.hpp"

namespace openhcoll {
namespace {

constexpr openhcoll_datatype byte_type{.struct_size = sizeof(openhcoll_datatype),
                                       .size = 1,
                                       .extent = 1,
                                       .data_extent = 1,
                                       .dense = 1};

/// The packed bytes of some elements as a stream, of which a window and one element are held.
/// The host packs whole elements only, and a window may end in the middle of one.
class PackedStream {
 public:
  PackedStream(const Host& host, const Elements& elements)
      : host_(host), rest_(elements), held_(window_bytes + elements.type.size) {}

  std::byte* read(std::size_t bytes) {
    if (end_ - start_ < bytes) {
      move_to_front();
      const Elements more = take(divide_up<std::size_t>(bytes - end_, rest_.type.size));
      more.pack(host_, held_.data() + end_);
      end_ += more.bytes();
    }
    return held_.data() + std::exchange(start_, start_ + bytes);
  }

  /// Room for the next window, which `written` then unpacks as far as it can.
  std::byte* room() const { return held_.data() + end_; }
  void written(std::size_t bytes) {
    end_ += bytes;
    const Elements complete = take(end_ / rest_.type.size);
    complete.unpack(host_, held_.data());
    start_ = complete.bytes();
    move_to_front();
  }

 private:
  Elements take(std::size_t count) {
    const Elements taken = rest_.part(0, static_cast<std::int64_t>(count));
    rest_ = rest_.part(taken.count, rest_.count - taken.count);
    return taken;
  }

  void move_to_front() {
    if (start_ == 0) return;
    std::memmove(held_.data(), held_.data() + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
  }

  const Host& host_;
  Elements rest_;
  Scratch held_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
};

void bcast_in_windows(const Host& host, const openhcoll_collective& whole, bool is_root,
                      const RunWindow& run) {
  const Elements elements = Elements::of(whole.receive);
  std::optional<PackedStream> stream;
  if (!elements.contiguous()) stream.emplace(host, elements);

  openhcoll_collective window = whole;
  window.receive.type = &byte_type;
  for (std::size_t done = 0; done < elements.bytes(); done += window_bytes) {
    const std::size_t bytes = std::min(window_bytes, elements.bytes() - done);
    window.receive.count = static_cast<std::int64_t>(bytes);
    if (stream) {
      window.receive.address = is_root ? stream->read(bytes) : stream->room();
    } else {
      window.receive.address = elements.first_byte() + done;
    }
    if (!run(window)) return;
    if (stream && !is_root) stream->written(bytes);
  }
}

/// The ranks of a reduction agree on the size of an element.
void reduce_in_windows(const openhcoll_collective& whole, const RunWindow& run) {
  const openhcoll_datatype& type = *whole.receive.type;
  const std::int64_t at_a_time = std::max<std::int64_t>(std::int64_t{window_bytes} / type.size, 1);
  openhcoll_collective window = whole;
  for (std::int64_t first = 0; first < whole.receive.count; first += at_a_time) {
    window.send.address = displaced(whole.send.address, first * type.extent);
    window.receive.address = displaced(whole.receive.address, first * type.extent);
    window.receive.count = std::min(at_a_time, whole.receive.count - first);
    if (!run(window)) return;
  }
}

}  // namespace

void run_in_windows(const Host& host, const openhcoll_collective& whole, int rank,
                    const RunWindow& run) {
  if (whole.kind == OPENHCOLL_BCAST) return bcast_in_windows(host, whole, rank == whole.root, run);
  reduce_in_windows(whole, run);
}

}  // namespace openhcoll
