// The linker gives this program a made-up clock and scheduler, so nothing here is timed.
#include "progress/engine/backoff.hpp"

#include <gtest/gtest.h>

#include <chrono>

namespace {

using namespace std::chrono_literals;

std::chrono::nanoseconds made_up_time;
std::chrono::nanoseconds length_of_a_yield;

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" std::int64_t __wrap__ZNSt6chrono3_V212steady_clock3nowEv() {
  return made_up_time.count();
}

extern "C" int __wrap_sched_yield() {
  made_up_time += length_of_a_yield;
  return 0;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace openhcoll {
namespace {

constexpr int usual_spins = 200;

/// How many rounds a waiter spins, once it has seen a few yields of this length.
std::int64_t spins_after(Backoff& backoff, std::chrono::nanoseconds yield,
                         std::chrono::nanoseconds poll) {
  length_of_a_yield = yield;
  std::int64_t round = 0;
  for (int waits = 0; waits < 20; ++waits) {
    for (round = 0; !backoff.pause(round); ++round) made_up_time += poll;
  }
  return round;
}

TEST(Backoff, SpinsAccordingToWhoElseWantsTheCore) {
  Backoff backoff(usual_spins);
  EXPECT_NEAR(spins_after(backoff, 1us, 100ns), usual_spins, 20);
  EXPECT_EQ(spins_after(backoff, 20us, 100ns), 0);
  EXPECT_GT(spins_after(backoff, 3ms, 10us) * 10us, 20 * 3ms) << "beside a busy process";
  EXPECT_NEAR(spins_after(backoff, 1us, 100ns), usual_spins, 20);
}

TEST(Backoff, WithoutSpinsItYieldsWhateverTheYieldsShow) {
  Backoff backoff(0);
  EXPECT_EQ(spins_after(backoff, 1us, 100ns), 0);
  EXPECT_EQ(spins_after(backoff, 3ms, 100ns), 0);
}

TEST(Backoff, ALongWaitOnACoreOfItsOwnSeldomYields) {
  Backoff backoff(usual_spins);
  length_of_a_yield = 1us;
  int yields = 0;
  for (int round = 0; round < 100 * usual_spins; ++round, made_up_time += 100ns) {
    yields += backoff.pause(round) ? 1 : 0;
  }
  EXPECT_NEAR(yields, 100, 5);
}

TEST(Backoff, SlowPollsCountAsSeveralSpins) {
  Backoff backoff(usual_spins);
  EXPECT_LT(spins_after(backoff, 1us, 1us), usual_spins / 4);
}

}  // namespace
}  // namespace openhcoll
