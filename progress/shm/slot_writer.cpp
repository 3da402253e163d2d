#include "progress/shm/slot_writer.hpp"

#ifdef __x86_64__
#include <x86intrin.h>
#endif

#include <algorithm>

#include "kernels/stream.hpp"

namespace openhcoll::shm {
namespace {

/// Streaming makes the reader fetch from memory too, so it has to win by a factor. A short trial
/// shows less of its lead, because it is mostly the wait for the last line.
double streaming_handicap(std::size_t bytes) { return 1 + static_cast<double>(bytes) / (4 * kib); }

#ifdef __x86_64__
/// About a millisecond, so that trials take a few thousandths of the time at most.
constexpr std::uint64_t ticks_between_trials = 1 << 21;
constexpr std::size_t longest_half_of_trial = 8 * kib;

/// When all earlier stores have arrived.
std::uint64_t settled_ticks() {
  _mm_mfence();
  _mm_lfence();
  return __rdtsc();
}
#endif

}  // namespace

void SlotWriter::insist(bool streams) {
  streams_ = streams;
  holds_trials_ = false;
}

// One odd trial may be an interrupt or a page fault.
bool SlotWriter::judge(Trial trial) {
  const double lead =
      static_cast<double>(trial.cached_ticks) / static_cast<double>(trial.streamed_ticks);
  const bool speaks_for_change = (lead > streaming_handicap(trial.bytes_each_way)) != streams_;
  if (speaks_for_change && is_in_doubt_) streams_ = !streams_;
  is_in_doubt_ = speaks_for_change && !is_in_doubt_;
  return is_in_doubt_;
}

void SlotWriter::write_long(std::byte* slot, ConstBytes payload) {
  const std::size_t written = holds_trials_ ? hold_trial_if_due(slot, payload) : 0;
  if (streams_) {
    stream_bytes(slot + written, payload.subspan(written));
  } else {
    copy_bytes(slot + written, payload.subspan(written));
  }
}

std::size_t SlotWriter::hold_trial_if_due([[maybe_unused]] std::byte* slot,
                                          [[maybe_unused]] ConstBytes payload) {
#ifdef __x86_64__
  if (__rdtsc() - last_trial_ < ticks_between_trials) return 0;
  const std::size_t half =
      std::min(payload.size() / 2 / cache_line * cache_line, longest_half_of_trial);
  const std::uint64_t start = settled_ticks();
  copy_bytes(slot, payload.first(half));
  const std::uint64_t middle = settled_ticks();
  stream_bytes(slot + half, payload.subspan(half, half));
  const std::uint64_t end = settled_ticks();
  if (!judge({half, middle - start, end - middle})) last_trial_ = end;
  return 2 * half;
#else
  return 0;
#endif
}

}  // namespace openhcoll::shm
