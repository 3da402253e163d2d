// Several threads of each rank in MPI at once. They also run under ThreadSanitizer.
#include <deque>
#include <thread>

#include "tests/rte/support/call.hpp"
#include "tests/rte/support/expect.hpp"

namespace openhcoll::testing {
namespace {

constexpr int thread_count = 4;
constexpr int rounds = 4;

class Threads : public ::testing::Test {
 protected:
  void SetUp() override {
    int provided = MPI_THREAD_SINGLE;
    MPI_Query_thread(&provided);
    ASSERT_EQ(provided, MPI_THREAD_MULTIPLE) << "run with --thread-multiple";
    MPI_Comm_dup(MPI_COMM_WORLD, &comms_[0]);
    MPI_Comm_dup(MPI_COMM_WORLD, &comms_[1]);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank(), &comms_[2]);
    MPI_Comm_split(MPI_COMM_WORLD, world_rank() % (world_size() / 2), 0, &comms_[3]);
    MPI_Type_vector(2, 1, 2, MPI_INT, &every_second_);
    MPI_Type_commit(&every_second_);
  }

  void TearDown() override {
    if (every_second_ == MPI_DATATYPE_NULL) return;
    for (MPI_Comm& comm : comms_) MPI_Comm_free(&comm);
    MPI_Type_free(&every_second_);
  }

  /// Runs `work(communicator, seed)` on each thread, with a communicator of its own.
  void on_each_thread(auto work) {
    std::vector<std::jthread> threads;
    threads.reserve(comms_.size());
    for (MPI_Comm comm : comms_) threads.emplace_back(work, comm, threads.size());
  }

  /// All threads use this one.
  MPI_Datatype shared_type() const { return every_second_; }

 private:
  std::array<MPI_Comm, thread_count> comms_{};
  MPI_Datatype every_second_ = MPI_DATATYPE_NULL;
};

TEST_F(Threads, RunCollectivesOnTheirOwnCommunicatorsAtOnce) {
  const std::uint64_t due =
      handled_calls() + std::uint64_t{thread_count} * rounds * (group_kinds.size() * 4 + 1);
  on_each_thread([&](MPI_Comm parent, std::uint64_t seed) {
    for (int round = 0; round < rounds; ++round) {
      MPI_Comm comm = parent;
      if (round % 2 != 0) MPI_Comm_dup(parent, &comm);
      for (const Kind kind : group_kinds) {
        for (const Form form : all_forms) {
          const Case description{
              .kind = kind, .form = form, .count = round == 1 ? 9000U : 3U, .seed = seed};
          expect_none(Call(description, comm, HandledBy::unchecked).run());
        }
      }
      std::array data = rank_in(comm) == 0 ? std::array{round, -1, 8} : std::array{-1, -1, -1};
      MPI_Bcast(data.data(), 1, shared_type(), 0, comm);
      EXPECT_TRUE((data == std::array{round, -1, 8}));
      if (comm != parent) MPI_Comm_free(&comm);
    }
  });
  // The component also takes the calls by which each duplicate gets its id, and their number
  // varies.
  if (through_component()) {
    EXPECT_GE(handled_calls(), due);
  } else if (!on_bare_host()) {
    EXPECT_EQ(handled_calls(), due);
  }
}

// Any thread's wait may complete another's request, and so release its datatypes.
TEST_F(Threads, KeepManyRequestsPendingWhoseTypesAreFreed) {
  const BufferLayouts strided{{Layout::strided}};
  constexpr std::array kinds{OPENHCOLL_BCAST, OPENHCOLL_GATHER, OPENHCOLL_ALLGATHERV,
                             OPENHCOLL_ALLTOALL};
  // A persistent call counts when it is prepared, and when it is started.
  const ExpectHandled handled(kinds.size() * thread_count * rounds * 3);
  on_each_thread([&](MPI_Comm comm, std::uint64_t seed) {
    for (int round = 0; round < rounds; ++round) {
      std::deque<Call> calls;
      for (const Kind kind : kinds) {
        for (const Form form : {OPENHCOLL_NONBLOCKING, OPENHCOLL_PERSISTENT}) {
          const Case description{.kind = kind,
                                 .form = form,
                                 .count = 50,
                                 .width = 3,
                                 .send = strided,
                                 .receive = strided,
                                 .spread = Spread::equal,
                                 .seed = seed};
          Call& call = calls.emplace_back(description, comm, HandledBy::unchecked);
          if (form == OPENHCOLL_PERSISTENT) call.prepare();
          call.start();
          call.free_types_and_op();
        }
      }
      for (; !calls.empty(); calls.pop_back()) {
        calls.back().wait();
        expect_none(calls.back().mismatches());
      }
    }
  });
}

}  // namespace
}  // namespace openhcoll::testing
