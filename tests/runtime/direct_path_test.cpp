// Short calls in one round, which each rank runs with or without a coroutine, as it sees fit.
#include <algorithm>
#include <array>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <thread>

#include "tests/runtime/calls.hpp"
#include "tests/support/random.hpp"

namespace openhcoll::testing {
namespace {

using std::chrono::milliseconds;

constexpr int ranks = 4;
constexpr int usual_root = 2;

/// Their sum depends on the order.
Doubles awkward_numbers(int rank, int count) {
  Random random(rank);
  Doubles numbers(count);
  for (double& value : numbers) value = std::ldexp(random.below(999) / 7.0 - 70, random.below(20));
  return numbers;
}

/// A persistent request never takes the direct path.
openhcoll_request* start_as_coroutine(openhcoll_context* context,
                                      const openhcoll_collective& call) {
  openhcoll_request* request = nullptr;
  EXPECT_EQ(openhcoll_prepare(context, &call, &request), OPENHCOLL_OK);
  EXPECT_EQ(openhcoll_restart(request), OPENHCOLL_OK);
  return request;
}

/// The direct path uses only connections that are there already.
void connect(const ThreadRank& me) {
  for (int turn = 0; turn < 3; ++turn) {
    EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BARRIER)), OPENHCOLL_OK);
  }
}

struct Case {
  openhcoll_kind kind;
  int count;
  bool in_place = false;

  /// What `perform(call)` leaves in the receive buffer.
  Doubles result_of(const ThreadRank& me, auto perform) const {
    Doubles input = awkward_numbers(me.rank, ranks * count);
    Doubles result = awkward_numbers(ranks + me.rank, ranks * count);
    openhcoll_collective call = on_doubles(kind, input.data(), result.data(), count, usual_root);
    call.in_place = in_place ? 1 : 0;
    // In place, rank 2's result covers a part of its own block.
    const std::array<std::int64_t, ranks> uneven{count / 2, 0, count, count};
    call.receive.counts = kind == OPENHCOLL_REDUCE_SCATTER ? uneven.data() : nullptr;
    perform(call);
    return result;
  }

  Doubles expected(const ThreadRank& me) const {
    return result_of(me, [&](const auto& call) { finish(start_as_coroutine(me.world, call)); });
  }
};

/// In a cell, in a short slot and in a long one. The network takes the first two.
std::vector<Case> all_cases() {
  std::vector<Case> cases;
  for (const int count : {1, 25, 1500}) {
    for (const auto kind : {OPENHCOLL_BCAST, OPENHCOLL_REDUCE, OPENHCOLL_GATHER, OPENHCOLL_SCATTER,
                            OPENHCOLL_ALLTOALL}) {
      cases.push_back({kind, count});
    }
    for (const auto kind : {OPENHCOLL_ALLREDUCE, OPENHCOLL_SCAN, OPENHCOLL_ALLGATHER,
                            OPENHCOLL_REDUCE_SCATTER, OPENHCOLL_REDUCE_SCATTER_BLOCK}) {
      cases.insert(cases.end(), {{kind, count}, {kind, count, true}});
    }
  }
  return cases;
}

/// The parameter is the nodes of the four ranks.
class DirectPathOn : public ::testing::TestWithParam<const char*> {
 protected:
  static void run_on_four(const std::function<void(const ThreadRank&)>& body) {
    run_job(ranks,
            {{"HCOLL_VIRTUAL_NODES", GetParam()},
             {"HCOLL_ALLREDUCE_ALG", "exchange"},
             {"HCOLL_SCAN_ALG", "exchange"},
             {"HCOLL_BCAST_ALG", "multicast"},
             {"HCOLL_ALLGATHER_ALG", "multicast"},
             {"HCOLL_REDUCE_ALG", "linear"},
             {"HCOLL_ALLTOALL_ALG", "linear"}},
            body);
  }
};
// In the last, only the ranks that are alone on their nodes have the direct path.
INSTANTIATE_TEST_SUITE_P(Nodes, DirectPathOn, ::testing::Values("0,0,0,0", "0,1,2,3", "0,1,1,2"));

/// The parameter is the number of nodes.
class DirectPair : public ::testing::TestWithParam<int> {
 protected:
  static void run_on_two(const std::function<void(const ThreadRank&)>& body) {
    run_job(2, {{"HCOLL_VIRTUAL_NODES", std::to_string(GetParam())}}, [&](const ThreadRank& me) {
      connect(me);
      body(me);
    });
  }
};
INSTANTIATE_TEST_SUITE_P(Nodes, DirectPair, ::testing::Values(1, 2),
                         ::testing::PrintToStringParamName());

/// A rank with an active request takes the long way; the others take the direct path.
TEST_P(DirectPathOn, GivesTheSameBitsWhicheverRanksTakeIt) {
  run_on_four([](const ThreadRank& me) {
    ThreadGroup alone({me.rank});
    openhcoll_context* self = me.context_for(alone, nullptr);
    for (const Case& one : all_cases()) {
      const Doubles expected = one.expected(me);
      for (int busy_ranks = 0; busy_ranks < 1 << ranks; ++busy_ranks) {
        const bool busy = (busy_ranks >> me.rank & 1) != 0;
        openhcoll_request* request =
            busy ? start_as_coroutine(self, on_doubles(OPENHCOLL_BARRIER)) : nullptr;
        const Doubles result = one.result_of(
            me, [&](const auto& call) { EXPECT_EQ(run(me.world, call), OPENHCOLL_OK); });
        EXPECT_TRUE(result == expected) << one.kind << ", " << one.count << ", " << busy_ranks;
        if (busy) finish(request);
      }
    }
  });
}

/// The ranks start one after another, so each finds another share of its messages there already.
/// The rest is run by the wait itself, or by a coroutine if a poll comes first.
TEST_P(DirectPathOn, NonblockingCallsGiveTheSameBitsInAnyOrderOfArrival) {
  run_on_four([](const ThreadRank& me) {
    Random shared(1);
    for (const Case& one : all_cases()) {
      const Doubles expected = one.expected(me);
      for (int round = 0; round < 8; ++round) {
        std::array order{0, 1, 2, 3};
        for (int i = 1; i < ranks; ++i) std::swap(order[i], order[shared.below(i + 1)]);
        const bool polls = (shared.below(1 << ranks) >> me.rank & 1) != 0;
        const Doubles result = one.result_of(me, [&](const auto& call) {
          openhcoll_request* request = nullptr;
          for (const int rank : order) {
            if (rank == me.rank) request = start(me.world, call);
            me.meet();
          }
          while (polls && openhcoll_test(request) == OPENHCOLL_IN_PROGRESS) {
            std::this_thread::yield();
          }
          finish(request);
        });
        EXPECT_TRUE(result == expected) << one.kind << ", " << one.count << ", round " << round;
      }
    }
  });
}

TEST(DirectPath, ANonblockingCallThatFindsItsMessagesIsDoneAtOnce) {
  run_job(2, {}, [](const ThreadRank& me) {
    double mine = me.rank + 1;
    double sum = 0;
    if (me.rank == 1) me.meet();
    openhcoll_request* request = start(me.world, on_doubles(OPENHCOLL_ALLREDUCE, &mine, &sum, 1));
    EXPECT_EQ(openhcoll_peek(request), me.rank == 1 ? OPENHCOLL_OK : OPENHCOLL_IN_PROGRESS);
    if (me.rank == 0) me.meet();
    finish(request);
    EXPECT_EQ(sum, 3);
    EXPECT_EQ(openhcoll_handled_calls(me.runtime), 1U);
  });
}

TEST_P(DirectPair, ABlockingCallReportsTruncation) {
  run_on_two([](const ThreadRank& me) {
    Doubles values(3, me.rank + 1);
    EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BCAST, nullptr, values.data(), 3 - me.rank)),
              me.rank == 0 ? OPENHCOLL_OK : OPENHCOLL_TRUNCATED);
    EXPECT_EQ(values, (Doubles{1, 1, me.rank + 1.0}));
    EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BARRIER)), OPENHCOLL_OK);
  });
}

TEST_P(DirectPair, ANonblockingCallReportsTruncation) {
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

/// The host claims to drive the runtime, yet the helper polls the network and so does rank 0's sum.
TEST(DirectPath, ASumOnTheHelperThreadRoundsAsItsCallerWould) {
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

/// What the root got ahead by would be left to the helper thread, if it made no further call.
TEST(DirectPath, ARootWaitsOnceASocketIsFull) {
  constexpr int calls = 600;  // they may all go unconfirmed
  std::atomic<int> sent = 0;
  const Environment small_sockets{{"HCOLL_VIRTUAL_NODES", "3"},
                                  {"HCOLL_BCAST_ALG", "multicast"},
                                  {"UCX_TCP_SNDBUF", "32k"},
                                  {"UCX_TCP_RCVBUF", "32k"}};
  run_job(3, small_sockets, [&](const ThreadRank& me) {
    connect(me);
    if (me.rank == 2) {
      std::this_thread::sleep_for(milliseconds(100));
      EXPECT_LT(sent, calls);
    }
    for (int call = 0; call < calls; ++call) {
      Doubles values(1000, me.rank == 0 ? call : -1);
      EXPECT_EQ(run(me.world, on_doubles(OPENHCOLL_BCAST, nullptr, values.data(), 1000)),
                OPENHCOLL_OK);
      EXPECT_TRUE(values == Doubles(1000, call));
      if (me.rank == 0) ++sent;
    }
  });
}

/// Rank 2 reads nothing at first, so the root's way to it fills up while the others' stay free.
/// There are more messages than a sender may leave unconfirmed.
TEST_P(DirectPathOn, ARootRunsFarAheadOfOneReader) {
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
TEST_P(DirectPathOn, ARootThatLeavesOwesNothing) {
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
/// take the direct path, which reads one ring at a time.
TEST(DirectPath, BarrierEndsWhileTwoRanksAreFarAheadElsewhere) {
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
