// The fast path where messages are late, too long, or more than a transport holds.
#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <thread>

#include "tests/runtime/calls.hpp"

namespace openhcoll::testing {
namespace {

using std::chrono::milliseconds;

constexpr int ranks = 4;

/// The fast path uses only connections that are there already.
void connect(const ThreadRank& me) {
  for (int turn = 0; turn < 3; ++turn) {
    EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BARRIER)), OPENHCOLL_OK);
  }
}

/// The parameter is the nodes of the four ranks.
class FastPathOn : public ::testing::TestWithParam<const char*> {
 protected:
  static void run_on_four(const std::function<void(const ThreadRank&)>& body) {
    run_job(ranks, {{"HCOLL_VIRTUAL_NODES", GetParam()}, {"HCOLL_BCAST_ALG", "multicast"}}, body);
  }
};
INSTANTIATE_TEST_SUITE_P(Nodes, FastPathOn, ::testing::Values("0,0,0,0", "0,1,2,3", "0,1,1,2"));

/// The parameter is the number of nodes.
class FastPair : public ::testing::TestWithParam<int> {
 protected:
  static void run_on_two(const std::function<void(const ThreadRank&)>& body) {
    run_job(2, {{"HCOLL_VIRTUAL_NODES", std::to_string(GetParam())}}, [&](const ThreadRank& me) {
      connect(me);
      body(me);
    });
  }
};
INSTANTIATE_TEST_SUITE_P(Nodes, FastPair, ::testing::Values(1, 2),
                         ::testing::PrintToStringParamName());

TEST(FastPath, ANonblockingCallThatFindsItsMessagesIsDoneAtOnce) {
  run_job(2, {}, [](const ThreadRank& me) {
    double mine = me.rank + 1;
    double sum = 0;
    if (me.rank == 1) me.meet();
    openhcoll_request* request = start(me.world, on_doubles(OPENHCOLL_ALLREDUCE, &mine, &sum, 1));
    EXPECT_EQ(openhcoll_peek(request), me.rank == 1 ? OPENHCOLL_OK : OPENHCOLL_IN_PROGRESS);
    if (me.rank == 0) me.meet();
    finish(request);
    EXPECT_EQ(sum, 3);
    EXPECT_EQ(openhcoll_fast_path_calls(me.runtime), 1U);
  });
}

TEST(FastPath, ANonblockingCallTakesAMessageOfSeveralSlots) {
  run_job(2, {{"HCOLL_SINGLE_COPY_THRESHOLD", "off"}}, [](const ThreadRank& me) {
    constexpr int count = 25'000;
    for (const int late : {0, 1}) {
      Doubles mine(count, me.rank + 1);
      Doubles sums(count);
      if (me.rank == late) me.meet();
      openhcoll_request* request =
          start(me.world, on_doubles(OPENHCOLL_ALLREDUCE, mine.data(), sums.data(), count));
      if (me.rank != late) me.meet();
      finish(request);
      EXPECT_TRUE(sums == Doubles(count, 3));
    }
    EXPECT_EQ(openhcoll_fast_path_calls(me.runtime), 2U);
  });
}

TEST(FastPath, OneRankCopiesAnyLengthOnceItsFirstCallsHaveBeenChecked) {
  run_job(1, {}, [](const ThreadRank& me) {
    constexpr int count = 3'000'000;
    for (const double value : {1, 2}) {
      Doubles mine(count, value);
      Doubles blocking(count);
      Doubles nonblocking(count);
      EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_ALLREDUCE, mine.data(), blocking.data(), count)),
                OPENHCOLL_OK);
      finish(
          start(me.world, on_doubles(OPENHCOLL_ALLREDUCE, mine.data(), nonblocking.data(), count)));
      EXPECT_TRUE(blocking == mine && nonblocking == mine);
    }
    EXPECT_EQ(openhcoll_fast_path_calls(me.runtime), 2U);
  });
}

TEST(FastPath, AMessageOfSeveralSlotsIsTruncatedInItsLast) {
  run_job(2, {{"HCOLL_SINGLE_COPY_THRESHOLD", "off"}}, [](const ThreadRank& me) {
    constexpr int count = 25'000;
    Doubles values(count, me.rank + 1);
    EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BCAST, nullptr, values.data(), count - me.rank)),
              me.rank == 0 ? OPENHCOLL_OK : OPENHCOLL_TRUNCATED);
    EXPECT_EQ(std::ranges::count(values, 1.0), count - me.rank);
    EXPECT_EQ(openhcoll_fast_path_calls(me.runtime), 1U);
  });
}

TEST_P(FastPair, ABlockingCallReportsTruncation) {
  run_on_two([](const ThreadRank& me) {
    Doubles values(3, me.rank + 1);
    EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BCAST, nullptr, values.data(), 3 - me.rank)),
              me.rank == 0 ? OPENHCOLL_OK : OPENHCOLL_TRUNCATED);
    EXPECT_EQ(values, (Doubles{1, 1, me.rank + 1.0}));
    EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BARRIER)), OPENHCOLL_OK);
  });
}

TEST_P(FastPair, ANonblockingCallReportsTruncation) {
  run_on_two([](const ThreadRank& me) {
    Doubles values(3, me.rank + 1);
    openhcoll_request* request =
        start(me.world, on_doubles(OPENHCOLL_BCAST, nullptr, values.data(), 3 - me.rank));
    EXPECT_EQ(openhcoll_wait(request), me.rank == 0 ? OPENHCOLL_OK : OPENHCOLL_TRUNCATED);
    openhcoll_request_free(request);
    EXPECT_EQ(values, (Doubles{1, 1, me.rank + 1.0}));
    EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BARRIER)), OPENHCOLL_OK);
  });
}

/// The host claims to drive the runtime, yet the progress thread polls the network and so does rank
/// 0's sum.
TEST(FastPath, ASumOnTheProgressThreadRoundsAsItsCallerWould) {
  const auto body = [](const ThreadRank& me) {
    connect(me);
    std::fesetround(FE_UPWARD);
    double mine = me.rank == 0 ? 1 : 1e-30;
    double sum = 0;
    if (me.rank == 1) me.meet();
    openhcoll_request* request = start(me.world, on_doubles(OPENHCOLL_ALLREDUCE, &mine, &sum, 1));
    if (me.rank == 0) {
      EXPECT_EQ(openhcoll_test(request), OPENHCOLL_IN_PROGRESS);
      me.meet();
      std::this_thread::sleep_for(milliseconds(200));
    }
    finish(request);
    std::fesetround(FE_TONEAREST);
    EXPECT_GT(sum, 1.0);
  };
  run_job(2, {{"HCOLL_VIRTUAL_NODES", "2"}}, body,
          [](openhcoll_host& host) { host.drives_runtime = 1; });
}

/// Rank 2 is late, so the root finds a socket full halfway through a multicast. After its last call
/// it makes no other until all have their data.
TEST(FastPath, AMulticastGoesOnPastAFullSocket) {
  const Environment small_sockets{{"HCOLL_VIRTUAL_NODES", "3"},
                                  {"HCOLL_BCAST_ALG", "multicast"},
                                  {"UCX_TCP_SNDBUF", "32k"},
                                  {"UCX_TCP_RCVBUF", "32k"}};
  run_job(3, small_sockets, [&](const ThreadRank& me) {
    connect(me);
    me.meet();  // or rank 2 could still be polling
    if (me.rank == 2) std::this_thread::sleep_for(milliseconds(100));
    for (int call = 0; call < 600; ++call) {
      Doubles values(1000, me.rank == 0 ? call : -1);
      EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BCAST, nullptr, values.data(), 1000)),
                OPENHCOLL_OK);
      EXPECT_TRUE(values == Doubles(1000, call));
    }
    me.meet();
  });
}

/// Rank 2 reads nothing at first, so the root's way to it fills up while the others' stay free.
/// There are more messages than a sender may leave unconfirmed.
TEST_P(FastPathOn, ARootRunsFarAheadOfOneReader) {
  run_on_four([](const ThreadRank& me) {
    constexpr int calls = 5000;
    EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BARRIER)), OPENHCOLL_OK);
    int wrong = 0;
    for (int call = 0; call < calls; ++call) {
      if (me.rank == 2 && call % 2000 == 10) std::this_thread::sleep_for(milliseconds(100));
      Doubles values(1000, me.rank == 0 ? call : -1);
      EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BCAST, nullptr, values.data(), 1000)),
                OPENHCOLL_OK);
      wrong += values != Doubles(1000, call) ? 1 : 0;
    }
    EXPECT_EQ(wrong, 0);
    EXPECT_EQ(openhcoll_handled_calls(me.runtime), calls + 1);
  });
}

/// The root makes no further call until all others have its message, in whose place it has put
/// something else. In the first round nobody is connected yet.
TEST_P(FastPathOn, ARootThatLeavesOwesNothing) {
  run_on_four([](const ThreadRank& me) {
    for (int root = 0; root < 3 * ranks; ++root) {
      Doubles values(1000, me.rank == root % ranks ? root : -1);
      EXPECT_EQ(
          run(me.world, on_doubles(OPENHCOLL_BCAST, nullptr, values.data(), 1000, root % ranks)),
          OPENHCOLL_OK);
      EXPECT_TRUE(values == Doubles(1000, root));
      std::ranges::fill(values, -2);
      me.meet();
    }
  });
}

/// Ranks 1 and 3 fill their rings, so neither can signal until both others have read from it. Those
/// take the fast path, which reads one ring at a time.
TEST(FastPath, BarrierEndsWhileTwoRanksAreFarAheadElsewhere) {
  run_job(4, {}, [](const ThreadRank& me) {
    const std::array sides{me.duplicate_of_world(), me.duplicate_of_world()};
    std::array values{Doubles(100, me.rank), Doubles(100, me.rank)};
    std::vector<openhcoll_request*> requests;
    const auto start_bcasts = [&](bool as_root) {
      for (const int root : {1, 3}) {
        if ((root == me.rank) != as_root) continue;
        for (double& value : values[root / 2]) {
          requests.push_back(
              start(sides[root / 2], on_doubles(OPENHCOLL_BCAST, nullptr, &value, 1, root)));
        }
      }
    };
    EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BARRIER)), OPENHCOLL_OK);
    me.meet();
    start_bcasts(true);
    EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BARRIER)), OPENHCOLL_OK);
    start_bcasts(false);
    std::ranges::for_each(requests, finish);
    EXPECT_EQ(values, (std::array{Doubles(100, 1), Doubles(100, 3)}));
  });
}

}  // namespace
}  // namespace openhcoll::testing
