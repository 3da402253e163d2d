// Several threads inside one runtime: the host's own, and the progress thread.
#include <gtest/gtest.h>
#include <link.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <latch>
#include <set>
#include <thread>

#include "runtime/memory/registry/driver_watch.hpp"
#include "tests/runtime/thread_host.hpp"

namespace openhcoll::testing {
namespace {

using Doubles = std::vector<double>;
using std::chrono::milliseconds;

/// What the tests pass as `host_op` and `host_type`: the callbacks call it first.
using Hook = std::function<void()>;

int add(void* /*state*/, const void* left, void* right, std::int64_t count, void* /*type*/,
        void* op) {
  (*static_cast<const Hook*>(op))();
  for (int i = 0; i < count; ++i) {
    static_cast<double*>(right)[i] += static_cast<const double*>(left)[i];
  }
  return 0;
}

int convert(const void* from, void* to, std::int64_t count, void* type) {
  (*static_cast<const Hook*>(type))();
  std::memcpy(to, from, count * sizeof(double));
  return 0;
}

void with_threads(openhcoll_host& host) {
  host.concurrent = 1;
  host.drives_runtime = 1;
  host.reduce = add;
  host.pack = [](void*, const void* address, std::int64_t count, void* type, void* packed) {
    return convert(address, packed, count, type);
  };
  host.unpack = [](void*, const void* packed, void* address, std::int64_t count, void* type) {
    return convert(packed, address, count, type);
  };
}

openhcoll_collective sum_of(Doubles& values, Hook* op = nullptr) {
  openhcoll_collective sum =
      on_doubles(OPENHCOLL_ALLREDUCE, nullptr, values.data(), std::ssize(values));
  sum.in_place = 1;
  sum.op = op != nullptr ? OPENHCOLL_HOST_OP_COMMUTATIVE : OPENHCOLL_SUM;
  sum.host_op = op;
  return sum;
}

openhcoll_datatype packed_by_host(Hook& hook) {
  openhcoll_datatype type = double_type;
  type.dense = 0;
  type.host_type = &hook;
  return type;
}

/// With `meanwhile`, in the nonblocking form.
void expect_done(openhcoll_context* context, const openhcoll_collective& collective,
                 const std::function<void(openhcoll_request*)>& meanwhile = {}) {
  openhcoll_request* request = nullptr;
  if (!meanwhile) {
    EXPECT_EQ(openhcoll_run(context, &collective), OPENHCOLL_OK);
    return;
  }
  ASSERT_EQ(openhcoll_start(context, &collective, &request), OPENHCOLL_OK);
  meanwhile(request);
  EXPECT_EQ(openhcoll_wait(request), OPENHCOLL_OK);
  openhcoll_request_free(request);
}

void on_own_contexts(const ThreadRank& me, int threads,
                     const std::function<void(openhcoll_context*, int)>& work) {
  std::vector<std::jthread> running(threads);
  for (int i = 0; i < threads; ++i) running[i] = std::jthread(work, me.duplicate_of_world(), i);
}

/// The parameter is the most nodes.
class Threads : public ::testing::TestWithParam<int> {
 protected:
  static void run_on(int ranks, bool progress_thread,
                     const std::function<void(const ThreadRank&)>& body) {
    run_job(ranks,
            {{"HCOLL_VIRTUAL_NODES", std::to_string(std::min(GetParam(), ranks))},
             {"HCOLL_PROGRESS_THREAD", progress_thread ? "1" : "0"}},
            body, with_threads);
  }
};
INSTANTIATE_TEST_SUITE_P(Nodes, Threads, ::testing::Values(1, 2, 4),
                         ::testing::PrintToStringParamName());

TEST_P(Threads, MixEveryWayOfRunningOnDuplicates) {
  const auto work = [](const ThreadRank& me, openhcoll_context* context, int thread) {
    Hook yield = [] { std::this_thread::yield(); };
    for (int turn = thread; turn < thread + 42; ++turn) {
      Doubles values(turn % 7 == 0 ? 9000 : 3, me.rank + turn);
      const openhcoll_collective sum = sum_of(values, turn % 3 == 0 ? &yield : nullptr);
      if (turn % 2 == 0) {
        expect_done(context, sum);
      } else {
        expect_done(context, sum, openhcoll_test);
      }
      EXPECT_TRUE(values == Doubles(values.size(), 3 + 3 * turn));
      openhcoll_context* twin = nullptr;
      openhcoll_context_duplicate(context, me.everyone, &twin);
      expect_done(twin, on_doubles(OPENHCOLL_BARRIER));
      openhcoll_context_destroy(twin);
    }
  };
  for (const bool progress_thread : {false, true}) {
    run_on(3, progress_thread, [&](const ThreadRank& me) {
      on_own_contexts(me, 3, std::bind_front(work, me));
      EXPECT_EQ(openhcoll_handled_calls(me.runtime), 3 * 42 * 2);
    });
  }
}

// Rank 1 has one thread, which comes to the context of rank 0's first thread last.
TEST_P(Threads, OneThatWaitsInAShortCallLetsTheOthersIn) {
  run_on(2, false, [](const ThreadRank& me) {
    const auto work = [](openhcoll_context* context, int thread) {
      std::this_thread::sleep_for(milliseconds(10 * thread));
      Doubles values(1, thread + 1);
      expect_done(context, sum_of(values));
      EXPECT_EQ(values[0], 2 * (thread + 1));
    };
    if (me.rank == 0) return on_own_contexts(me, 2, work);
    openhcoll_context* first = me.duplicate_of_world();
    work(me.duplicate_of_world(), 1);
    work(first, 0);
  });
}

TEST_P(Threads, ATruncationStaysWithItsContext) {
  run_on(3, false, [](const ThreadRank& me) {
    on_own_contexts(me, 2, [&](openhcoll_context* context, int thread) {
      const bool overflows = thread == 1 && me.rank == 1;
      for (int turn = 0; turn < 100; ++turn) {
        Doubles mine(2);
        Doubles all(3);
        const std::array<std::int64_t, 3> counts{1, 1, 1};
        const std::array<std::int64_t, 3> displacements{0, 8, 16};
        openhcoll_collective gather =
            on_doubles(OPENHCOLL_GATHERV, mine.data(), all.data(), overflows ? 2 : 1);
        gather.receive.counts = counts.data();
        gather.receive.displacements = displacements.data();
        EXPECT_EQ(openhcoll_run(context, &gather),
                  thread == 1 && me.rank == 0 ? OPENHCOLL_TRUNCATED : OPENHCOLL_OK);
        expect_done(context, on_doubles(OPENHCOLL_BARRIER));
      }
    });
  });
}

// As an op does that takes a lock of the program's, or an MPI that takes its own to apply one.
TEST_P(Threads, AnOpMayWaitForAnotherThreadsCollective) {
  run_on(2, false, [](const ThreadRank& me) {
    std::atomic_flag inside_op;
    std::latch other_has_ended(1);
    Hook wait = [&] {
      inside_op.test_and_set();
      inside_op.notify_one();
      other_has_ended.wait();
    };
    on_own_contexts(me, 2, [&](openhcoll_context* context, int thread) {
      if (thread == 1) inside_op.wait(false);
      Doubles values(1, 21);
      expect_done(context, sum_of(values, thread == 0 ? &wait : nullptr));
      EXPECT_EQ(values[0], 42);
      if (thread == 1) other_has_ended.count_down();
    });
  });
}

TEST_P(Threads, AllThatAskAboutOneRequestSeeItsResultUnpackedOnce) {
  run_on(2, true, [](const ThreadRank& me) {
    std::atomic<int> conversions = 0;
    Hook slowly = [&] {
      ++conversions;
      std::this_thread::sleep_for(milliseconds(5));
    };
    const openhcoll_datatype type = packed_by_host(slowly);
    Doubles values(10, 4);
    openhcoll_collective sum = sum_of(values);
    sum.receive.type = &type;
    expect_done(me.world, sum, [&](openhcoll_request* request) {
      on_own_contexts(me, 3, [&](openhcoll_context* /*unused*/, int thread) {
        const std::array ask{openhcoll_peek, openhcoll_test, openhcoll_wait};
        while (ask.at(thread)(request) == OPENHCOLL_IN_PROGRESS) std::this_thread::yield();
        EXPECT_TRUE(values == Doubles(10, 8));
      });
    });
    EXPECT_EQ(conversions, 2);
  });
}

TEST_P(Threads, TheProgressThreadNeverEntersTheHost) {
  run_on(2, true, [](const ThreadRank& me) {
    int callbacks = 0;
    Hook on_my_thread = [&, mine = std::this_thread::get_id()] {
      EXPECT_EQ(std::this_thread::get_id(), mine);
      ++callbacks;
    };
    const openhcoll_datatype type = packed_by_host(on_my_thread);
    Doubles with_op(50'000, 1);
    Doubles with_type(50'000, 2);
    openhcoll_collective typed = sum_of(with_type);
    typed.receive.type = &type;
    expect_done(me.world, sum_of(with_op, &on_my_thread), [&](openhcoll_request* /*first*/) {
      expect_done(me.world, typed, [](openhcoll_request* second) {
        // A peek makes no progress, so the progress thread has run all of this one.
        while (openhcoll_peek(second) == OPENHCOLL_IN_PROGRESS) std::this_thread::yield();
      });
    });
    EXPECT_GT(callbacks, 2);
    EXPECT_TRUE(with_op == Doubles(50'000, 2) && with_type == Doubles(50'000, 4));
  });
}

// Once a GPU driver is loaded, or with no marker, each call asks the dynamic loader for new ones.
TEST(Threads, AChildForkedDuringACollectiveCanUseTheLoader) {
  Engine engine({}, {});
  DriverWatch watch(true);
  watch.look(engine);
  std::atomic<bool> done = false;
  std::thread caller([&] {
    while (!done) watch.look(engine);
  });
  int stuck = 0;
  for (int i = 0; i < 30 && stuck == 0; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(5);
      _exit(dl_iterate_phdr([](dl_phdr_info*, std::size_t, void*) { return 0; }, nullptr));
    }
    waitpid(child, &stuck, 0);
  }
  done = true;
  caller.join();
  EXPECT_EQ(stuck, 0);
}

std::vector<int> cpus_of(pid_t thread) {
  cpu_set_t mask{};
  sched_getaffinity(thread, sizeof mask, &mask);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  }
  return cpus;
}

TEST(ProgressThread, AndTheFailureDetectorKeepOffTheRanksCpus) {
  const std::vector<int> allowed = cpus_of(0);
  if (allowed.size() < 2) GTEST_SKIP() << "there is no spare CPU";
  const auto bind_rank = [](openhcoll_host& /*host*/) {
    cpu_set_t first{};
    CPU_SET(cpus_of(0).front(), &first);
    sched_setaffinity(0, sizeof first, &first);
  };
  const auto check = [&](const ThreadRank& me) {
    me.meet();
    int ours = 0;
    for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
      std::string name;
      std::ifstream(task.path() / "comm") >> name;
      if (!name.starts_with("openhcoll")) continue;
      ++ours;
      EXPECT_EQ(std::ranges::count(cpus_of(std::stoi(task.path().filename())), allowed.front()), 0);
    }
    EXPECT_EQ(ours, 4);
    me.meet();
  };
  run_job(2, {{"HCOLL_VIRTUAL_NODES", "2"}}, check, bind_rank);
}

TEST(ProgressThread, RanksTakeTheListedCpusInTurnAndKeepTheirOwnBinding) {
  const std::vector<int> allowed = cpus_of(0);
  const std::string list = std::to_string(allowed.back()) + "," + std::to_string(allowed.front());
  run_job(3, {{"HCOLL_PROGRESS_THREAD", "1"}, {"HCOLL_PROGRESS_CPUS", list}},
          [&](const ThreadRank& me) {
            std::multiset<std::vector<int>> bindings;
            for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
              std::string name;
              std::ifstream(task.path() / "comm") >> name;
              if (name == "openhcoll") bindings.insert(cpus_of(std::stoi(task.path().filename())));
            }
            me.meet();
            const std::vector first{allowed.back()};
            EXPECT_TRUE(bindings == (std::multiset{first, {allowed.front()}, first}));
            EXPECT_EQ(cpus_of(0), allowed);
          });
}

}  // namespace
}  // namespace openhcoll::testing
