// However a job ends, no rank hangs and nothing is left.
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <deque>
#include <filesystem>
#include <fstream>

#include "tests/faults/expect.hpp"
#include "tests/faults/isolation.hpp"
#include "tests/runtime/thread_host.hpp"
#include "tests/support/random.hpp"

namespace openhcoll::testing {
namespace {

class End : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    is_isolated = can_isolate_dev_shm();
    std::printf("/dev/shm is %s\n", is_isolated ? "private" : "the machine's");
    if (is_isolated) isolate_dev_shm("1g");
  }
  void TearDown() override { EXPECT_EQ(leftovers(), before_); }

  static inline bool is_isolated = false;

 private:
  std::vector<std::string> before_ = leftovers();
};

TEST_F(End, RanksMayFinalizeAtDifferentTimes) {
  std::deque<ProcessJob> jobs;
  for (int seed = 0; seed < 8; ++seed) {
    const auto prepare = [](int rank) {
      place_in_pairs(rank);
      set_variable("HCOLL_DEAD_PEER_GRACE", "0");  // one who has left is not dead
    };
    const auto body = [seed](const ProcessRank& me) {
      if (seed % 2 == 0) me.insist(me.exercise(), "the calls were declined");
      usleep(Random(seed * 8 + me.rank).below(1500) * 1000);
    };
    jobs.emplace_back(JobPlan{seed < 2 ? 2 : 5, prepare, body});
  }
  for (ProcessJob& job : jobs) {
    const JobOutcome outcome = job.wait();
    EXPECT_TRUE(outcome.succeeded() && outcome.output.empty()) << outcome.output;
  }
}

TEST_F(End, ByKillAtAnyCallOfTheStartLeavesNothing) {
  const int calls = run_processes({4, place_in_pairs}).faultable_calls;
  ASSERT_GT(calls, 30);
  for (int call = 1; call <= calls; ++call) {
    ProcessJob job({4, [&](int rank) {
                      place_in_pairs(rank);
                      add_fault("kill=" + std::to_string(call));
                    }});
    EXPECT_EQ(job.kill_at_first_death().endings, std::vector(4, -SIGKILL)) << call;
  }
}

TEST_F(End, JobsAtOnceAndAStrangersLeftoverDoNoHarm) {
  const std::string leftover = "/dev/shm/openhcoll-" + std::to_string(getpid());
  std::ofstream(leftover) << "from another job";
  chmod(leftover.c_str(), 0);
  ProcessJob first({4, place_in_pairs});
  ProcessJob second({4, place_in_pairs});
  expect_survival(first.wait(), Calls::taken);
  expect_survival(second.wait(), Calls::taken);
  EXPECT_EQ(std::remove(leftover.c_str()), 0);
}

TEST_F(End, ARunningJobHasNoNameOrDescriptorThatLeadsToItsMemory) {
  const auto body = [](const ProcessRank& me) {
    me.insist(me.exercise(), "the calls were declined");
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
      const std::string target = std::filesystem::read_symlink(entry);
      me.insist(!matches(target, "/dev/shm|openhcoll"), target);
    }
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
      me.insist(!matches(line, "SYSV|/dev/shm/[^#]"), line);
    }
  };
  const JobOutcome job = run_processes({4, place_in_pairs, body});
  EXPECT_TRUE(job.succeeded()) << job.output;
}

/// All but the victim end with a line that names it.
void expect_mourning(const JobOutcome& job, int victim) {
  std::vector endings(job.endings.size(), EXIT_FAILURE);
  endings[victim] = -SIGKILL;
  EXPECT_EQ(job.endings, endings) << job.output;
  for (int rank = 0; rank < std::ssize(endings); ++rank) {
    const std::string line = "rank " + std::to_string(rank) + " ends the job: rank " +
                             std::to_string(victim) + " [^\n]*has died or cannot be reached";
    EXPECT_EQ(matches(job.output, line), rank != victim) << job.output;
  }
}

struct Death {
  const char* name;
  int ranks;
  int victim;
  std::function<void(int)> place;
  bool in_finalize = false;
};

TEST_F(End, APeerThatDiesEndsTheOthers) {
  const auto together = [](int /*rank*/) {};
  const auto alone = [](int rank) { add_fault("machine=" + std::to_string(rank)); };
  const auto in_virtual_nodes = [](int /*rank*/) { set_variable("HCOLL_VIRTUAL_NODES", "2"); };
  const auto without_sharing = [](int /*rank*/) { add_fault("ftruncate"); };
  for (const Death& death :
       {Death{"one node", 3, 1, together}, Death{"a rank a node", 3, 2, alone},
        Death{"three nodes", 6, 3, place_in_pairs}, Death{"virtual nodes", 2, 0, in_virtual_nodes},
        Death{"no shared memory", 2, 1, without_sharing},
        Death{"in finalize", 4, 2, place_in_pairs, true}}) {
    SCOPED_TRACE(death.name);
    const auto prepare = [&](int rank) {
      set_variable("HCOLL_DEAD_PEER_GRACE", "1");
      death.place(rank);
    };
    const auto body = [&](const ProcessRank& me) {
      me.insist(me.exercise(), "the calls were declined");
      me.meet();
      if (me.rank == death.victim) raise(SIGKILL);
      if (death.in_finalize) return;
      const openhcoll_collective barrier = on_doubles(OPENHCOLL_BARRIER);
      openhcoll_run(openhcoll_world(me.runtime), &barrier);
      me.insist(false, "a barrier ended without one of its ranks");
    };
    expect_mourning(run_processes({death.ranks, prepare, body}), death.victim);
  }
}

TEST_F(End, ASenderThatDiesInASingleCopyGivesNoResult) {
  const auto prepare = [](int rank) {
    set_variable("HCOLL_DEAD_PEER_GRACE", "0");
    set_variable("HCOLL_SINGLE_COPY_THRESHOLD", "64K");
    if (rank == 0) add_fault("kill_sender");
  };
  const auto body = [](const ProcessRank& me) {
    std::vector<double> own(1 << 20);
    std::vector<double> all(2 * own.size());
    const auto scatter = on_doubles(OPENHCOLL_SCATTER, all.data(), own.data(), std::ssize(own), 1);
    openhcoll_run(openhcoll_world(me.runtime), &scatter);
    me.insist(false, "the scatter returned");
  };
  const JobOutcome job = run_processes({2, prepare, body});
  if (matches(job.output, "process_vm_readv cannot read")) GTEST_SKIP() << job.output;
  expect_mourning(job, 1);
}

TEST_F(End, APeerThatIsStoppedOrHasLostAChildIsNotDead) {
  const auto prepare = [](int rank) {
    place_in_pairs(rank);
    set_variable("HCOLL_DEAD_PEER_GRACE", "0");
  };
  const auto body = [](const ProcessRank& me) {
    if (me.rank == 1) {
      const pid_t sleeper = getpid();
      if (fork() == 0) {
        kill(sleeper, SIGSTOP);
        sleep(2);
        kill(sleeper, SIGCONT);
        raise(SIGKILL);
      }
      usleep(1'200'000);
    }
    me.meet();
    me.insist(me.exercise(), "the calls were declined");
    usleep(1'200'000);
  };
  const JobOutcome job = run_processes({3, prepare, body});
  EXPECT_TRUE(job.succeeded() && job.output.empty()) << job.output;
}

}  // namespace
}  // namespace openhcoll::testing
