#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <ctime>

namespace openhcoll {

using Nanoseconds = std::int64_t;

inline constexpr Nanoseconds microsecond = 1'000;
inline constexpr Nanoseconds second = 1'000'000'000;

/// On this process's clock. Another node's starts elsewhere and runs at a slightly different rate.
inline Nanoseconds now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// As of the kernel's last tick, some milliseconds ago. Reading it does not stall the processor,
/// and over many short intervals the errors cancel.
inline Nanoseconds coarsely_now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return time.tv_sec * second + time.tv_nsec;
}

inline double in_seconds(Nanoseconds time) { return static_cast<double>(time) / second; }

/// One moment on two clocks.
struct ClockReading {
  Nanoseconds own = 0;
  Nanoseconds reference = 0;
  Nanoseconds error = 0;  // an upper bound

  /// The reference clock was read between `asked` and `answered`. If its value lies in that
  /// interval, the two are taken to be the same clock, as they are within a machine.
  static ClockReading of(Nanoseconds asked, Nanoseconds reference, Nanoseconds answered) {
    const Nanoseconds trip = answered - asked;
    if (asked <= reference && reference <= answered) return {reference, reference, trip};
    return {asked + trip / 2, reference, trip};
  }
};

/// Converts local time to reference time, by linear interpolation between two readings.
struct ClockMap {
  ClockReading first;
  ClockReading last;

  Nanoseconds operator()(Nanoseconds own) const {
    const Nanoseconds span = last.own - first.own;
    const Nanoseconds drift = last.reference - first.reference - span;
    const double rate = span > 0 ? static_cast<double>(drift) / static_cast<double>(span) : 0;
    const Nanoseconds since = own - first.own;
    return first.reference + since + std::llround(static_cast<double>(since) * rate);
  }
};

}  // namespace openhcoll
