// Nonblocking and persistent collectives: their order, their lifetime, and the calls that end them.
#include <deque>
#include <functional>

#include "tests/rte/support/call.hpp"
#include "tests/rte/support/expect.hpp"

namespace openhcoll::testing {
namespace {

int next_rank() { return (world_rank() + 1) % world_size(); }
int previous_rank() { return (world_rank() + world_size() - 1) % world_size(); }

/// Each kind twice: short, and long enough to be left unfinished, with a type that needs unpacking.
std::deque<Call> calls_of_every_kind(Form form, MPI_Comm comm = MPI_COMM_WORLD) {
  std::deque<Call> calls;
  for (const Kind kind : group_kinds) {
    Case description{
        .kind = kind, .form = form, .count = 3, .root = kind % world_size(), .seed = kind};
    calls.emplace_back(description, comm);
    description.count = 10'000;
    description.width = 2;
    if (!reduces(family_of(kind))) description.receive = {{Layout::strided, Layout::predefined}};
    calls.emplace_back(description, comm);
  }
  return calls;
}

/// All of the calls, in an order that differs from rank to rank.
std::vector<Call*> shuffled(std::deque<Call>& calls, int seed) {
  Random random(seed * 100 + world_rank());
  std::vector<Call*> order;
  for (Call& call : calls) {
    order.push_back(&call);
    std::swap(order.back(), order[random.below(order.size())]);
  }
  return order;
}

void finish(Call& call) {
  call.wait();
  expect_none(call.mismatches());
}

TEST(Nonblocking, ManyOutstandingEndInAnyOrder) {
  std::deque<Call> calls = calls_of_every_kind(OPENHCOLL_NONBLOCKING);
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    calls.emplace_back(Case{.kind = seed % 2 == 0 ? OPENHCOLL_ALLREDUCE : OPENHCOLL_BCAST,
                            .form = OPENHCOLL_NONBLOCKING,
                            .seed = seed});
  }
  for (Call& call : calls) call.start();
  for (Call* call : shuffled(calls, 1)) finish(*call);
}

TEST(Nonblocking, OvertakenByBlockingCalls) {
  std::deque<Call> calls = calls_of_every_kind(OPENHCOLL_NONBLOCKING);
  for (Call& call : calls) {
    call.start();
    expect_right(
        {.kind = call.arguments().kind, .count = 3, .root = call.arguments().root, .seed = 99});
  }
  for (Call& call : calls) finish(call);
}

#ifdef OPEN_MPI
// Open MPI 5's Fortran bindings store the arrays of such a call in its request, unless that is
// complete. Only the component's requests have room for them.
TEST(Nonblocking, WithArraysSeemCompleteToTheHostUnlessTheComponentMadeThem) {
  const Flags flags;
  Call call({.kind = OPENHCOLL_ALLTOALLW, .form = OPENHCOLL_NONBLOCKING, .spread = Spread::equal});
  if (world_rank() != 0) flags.await(0);
  call.start();
  if (world_rank() == 0) {
    int for_host = 0;
    int for_program = 0;
    OF_HOST(PMPI_Request_get_status)(call.request(), &for_host, MPI_STATUS_IGNORE);
    MPI_Request_get_status(call.request(), &for_program, MPI_STATUS_IGNORE);
    EXPECT_EQ(for_host != 0, !through_component() && !on_bare_host());
    EXPECT_EQ(for_program, 0);
    flags.raise();
  }
  finish(call);
  EXPECT_EQ(call.request(), MPI_REQUEST_NULL);
}
#endif

TEST(Persistent, RestartedWithNewInput) {
  for (Call& call : calls_of_every_kind(OPENHCOLL_PERSISTENT)) {
    const int rounds = call.arguments().kind == OPENHCOLL_GATHER ? 10 : 3;
    for (int round = 0; round < rounds; ++round) {
      call.renew();
      expect_none(call.run());
    }
  }
}

TEST(Persistent, StartedInADifferentOrderOnEachRank) {
  std::deque<Call> calls = calls_of_every_kind(OPENHCOLL_PERSISTENT);
  for (Call& call : calls) call.prepare();
  for (int round = 0; round < 3; ++round) {
    for (Call* call : shuffled(calls, round)) {
      call->renew();
      call->start();
    }
    expect_right({.kind = OPENHCOLL_ALLREDUCE});
    for (Call* call : shuffled(calls, round + 10)) finish(*call);
  }
}

TEST(Persistent, StartedTogetherWithHostRequests) {
  Call sum({.kind = OPENHCOLL_ALLREDUCE, .form = OPENHCOLL_PERSISTENT, .count = 5});
  Call gather({.kind = OPENHCOLL_GATHER, .form = OPENHCOLL_PERSISTENT, .count = 5000});
  sum.prepare();
  gather.prepare();
  int sent = 0;
  int received = 0;
  std::array<MPI_Request, 4> requests{MPI_REQUEST_NULL, sum.request(), MPI_REQUEST_NULL,
                                      gather.request()};
  MPI_Recv_init(&received, 1, MPI_INT, previous_rank(), 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Send_init(&sent, 1, MPI_INT, next_rank(), 0, MPI_COMM_WORLD, &requests[2]);
  for (sent = 1; sent <= 3; ++sent) {
    const ExpectHandled handled(2);
    sum.renew();
    gather.renew();
    EXPECT_EQ(MPI_Startall(4, requests.data()), MPI_SUCCESS);
    EXPECT_EQ(MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE), MPI_SUCCESS);
    EXPECT_EQ(received, sent);
    expect_none(sum.mismatches() + gather.mismatches());
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[2]);
}

void expect_inactive(MPI_Request request) {
  MPI_Request same = request;
  MPI_Status status;
  status.MPI_TAG = 5;
  MPI_Wait(&request, &status);
  EXPECT_EQ(status.MPI_TAG, MPI_ANY_TAG);
  EXPECT_EQ(status.MPI_SOURCE, MPI_ANY_SOURCE);
  MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);

  std::array<int, 4> flags{};
  std::array<int, 4> undefined{};
  int index = 0;
  MPI_Test(&request, &flags[0], MPI_STATUS_IGNORE);
  MPI_Testall(1, &request, &flags[1], MPI_STATUSES_IGNORE);
  MPI_Request_get_status(request, &flags[2], MPI_STATUS_IGNORE);
  MPI_Testany(1, &request, &undefined[0], &flags[3], MPI_STATUS_IGNORE);
  MPI_Waitany(1, &request, &undefined[1], MPI_STATUS_IGNORE);
  MPI_Testsome(1, &request, &undefined[2], &index, MPI_STATUSES_IGNORE);
  MPI_Waitsome(1, &request, &undefined[3], &index, MPI_STATUSES_IGNORE);
  for (const int flag : flags) EXPECT_NE(flag, 0);
  for (const int result : undefined) EXPECT_EQ(result, MPI_UNDEFINED);
  EXPECT_EQ(request, same);
}

TEST(Persistent, InactiveRequestsAreLikeNullOnes) {
  Call call({.kind = OPENHCOLL_ALLGATHER, .form = OPENHCOLL_PERSISTENT});
  call.prepare();
  expect_inactive(call.request());
  expect_none(call.run());
  expect_inactive(call.request());
}

TEST(Persistent, FreedRequestsLeaveTheirHandlesToTheHost) {
  for (int round = 0; round < 20; ++round) {
    Call call({.kind = OPENHCOLL_BCAST, .form = OPENHCOLL_PERSISTENT});
    call.prepare();
    if (round % 2 == 0) expect_none(call.run());
    EXPECT_EQ(MPI_Request_free(&call.request()), MPI_SUCCESS);
    EXPECT_EQ(call.request(), MPI_REQUEST_NULL);

    int received = -1;
    MPI_Request reuse = MPI_REQUEST_NULL;
    MPI_Recv_init(&received, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &reuse);
    MPI_Start(&reuse);
    MPI_Send(&round, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&reuse, MPI_STATUS_IGNORE);
    MPI_Request_free(&reuse);
    EXPECT_EQ(received, round);
  }
}

/// Whatever was freed too early is overwritten by these.
void reuse_freed_handles() {
  std::array<MPI_Datatype, 40> types{};
  for (MPI_Datatype& type : types) MPI_Type_vector(3, 1, 1000, MPI_DOUBLE, &type);
  for (MPI_Datatype& type : types) MPI_Type_free(&type);
  std::array<MPI_Op, 10> ops{};
  for (MPI_Op& op : ops) MPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, &op);
  for (MPI_Op& op : ops) MPI_Op_free(&op);
}

TEST(Lifetime, TypesAndOpsAreFreedWhileInUse) {
  for (const Kind kind : group_kinds) {
    for (const Form form : {OPENHCOLL_NONBLOCKING, OPENHCOLL_PERSISTENT}) {
      const Op op = reduces(family_of(kind)) ? Op::matrix_product : Op::sum;
      if (left_to_host(form, op)) continue;
      const BufferLayouts side{{Layout::strided}};
      Call call({.kind = kind,
                 .form = form,
                 .count = 6000,
                 .op = op,
                 .width = 3,
                 .send = side,
                 .receive = side});
      form == OPENHCOLL_PERSISTENT ? call.prepare() : call.start();
      call.free_types_and_op();
      reuse_freed_handles();
      if (form == OPENHCOLL_NONBLOCKING) finish(call);
      for (int round = 0; form == OPENHCOLL_PERSISTENT && round < 2; ++round) {
        call.renew();
        expect_none(call.run());
      }
    }
  }
}

TEST(Lifetime, CommunicatorIsFreedWhileInUse) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  std::deque<Call> nonblocking = calls_of_every_kind(OPENHCOLL_NONBLOCKING, comm);
  std::deque<Call> persistent = calls_of_every_kind(OPENHCOLL_PERSISTENT, comm);
  for (Call& call : persistent) call.prepare();
  for (Call& call : nonblocking) call.start();
  MPI_Comm_free(&comm);

  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  expect_none(Call({.kind = OPENHCOLL_ALLTOALL}, comm).run());
  for (Call& call : persistent) expect_none(call.run());
  for (Call& call : nonblocking) finish(call);
  MPI_Comm_free(&comm);
}

/// Our requests among the host's, null ones and an inactive one.
class Mixture {
 public:
  static constexpr int size = 9;
  static constexpr int tag = 7;

  Mixture() {
    add(1, {.kind = OPENHCOLL_ALLREDUCE, .form = OPENHCOLL_NONBLOCKING, .count = 20'000}).start();
    add(3, {.kind = OPENHCOLL_BCAST,
            .form = OPENHCOLL_NONBLOCKING,
            .count = 9,
            .width = 2,
            .receive = {{Layout::strided}}})
        .start();
    add(5, {.kind = OPENHCOLL_ALLTOALL, .form = OPENHCOLL_PERSISTENT, .count = 9}).start();
    add(inactive, {.kind = OPENHCOLL_BARRIER, .form = OPENHCOLL_PERSISTENT}).prepare();
    add(8, {.kind = OPENHCOLL_BARRIER, .form = OPENHCOLL_NONBLOCKING}).start();
    for (int i = 0; i < size; ++i)
      requests[i] = calls_[i] ? calls_[i]->request() : MPI_REQUEST_NULL;
    MPI_Irecv(&received_, 1, MPI_INT, previous_rank(), tag, MPI_COMM_WORLD, &requests[receive]);
    MPI_Isend(&sent_, 1, MPI_INT, next_rank(), tag, MPI_COMM_WORLD, &requests[4]);
    for (int i = 0; i < size; ++i) active_[i] = requests[i] != MPI_REQUEST_NULL && i != inactive;
  }

  bool active(int index) const { return active_[index]; }

  void expect_result(int index, const MPI_Status* status) const {
    if (calls_[index]) expect_none(calls_[index]->mismatches());
    if (index != receive) return;
    EXPECT_EQ(received_, previous_rank());
    if (status == nullptr) return;
    EXPECT_EQ(status->MPI_SOURCE, previous_rank());
    EXPECT_EQ(status->MPI_TAG, tag);
  }

  void ended(int index, const MPI_Status* status) {
    EXPECT_TRUE(active_.at(index)) << "request " << index << " was not active";
    active_[index] = false;
    expect_result(index, status);
  }

  void expect_all_ended() const {
    for (int i = 0; i < size; ++i) {
      const bool persistent = calls_[i] && calls_[i]->arguments().form == OPENHCOLL_PERSISTENT;
      EXPECT_FALSE(active_[i]) << "request " << i;
      EXPECT_EQ(requests[i], persistent ? calls_[i]->request() : MPI_REQUEST_NULL)
          << "request " << i;
    }
  }

  std::array<MPI_Request, size> requests{};

 private:
  static constexpr int receive = 2;
  static constexpr int inactive = 6;

  Call& add(int index, const Case& description) {
    calls_[index] = std::make_unique<Call>(description);
    return *calls_[index];
  }

  std::array<std::unique_ptr<Call>, size> calls_;
  std::array<bool, size> active_{};
  int sent_ = world_rank();
  int received_ = -1;
};

/// One status, an array of them, or MPI's word for ignoring them.
struct Statuses {
  bool wanted;
  std::array<MPI_Status, Mixture::size> storage{};

  MPI_Status* one() { return wanted ? storage.data() : MPI_STATUS_IGNORE; }
  MPI_Status* all() { return wanted ? storage.data() : MPI_STATUSES_IGNORE; }
  const MPI_Status* at(int index) const { return wanted ? &storage[index] : nullptr; }
};

/// Runs `end_all` with the Wait and with the Test function, with and without statuses.
void end_mixtures(const std::function<void(Mixture&, Statuses&, bool wait)>& end_all) {
  for (const bool wait : {true, false}) {
    for (const bool with_statuses : {true, false}) {
      SCOPED_TRACE(wait ? "waiting" : "testing");
      Mixture mixture;
      Statuses statuses{with_statuses};
      end_all(mixture, statuses, wait);
      mixture.expect_all_ended();
    }
  }
}

TEST(Completion, OneAtATime) {
  end_mixtures([](Mixture& mixture, Statuses& statuses, bool wait) {
    for (int i = 0; i < Mixture::size; ++i) {
      if (wait) MPI_Wait(&mixture.requests[i], statuses.one());
      for (int done = 0; !wait && done == 0;) MPI_Test(&mixture.requests[i], &done, statuses.one());
      if (mixture.active(i)) mixture.ended(i, statuses.at(0));
    }
  });
}

TEST(Completion, All) {
  end_mixtures([](Mixture& mixture, Statuses& statuses, bool wait) {
    if (wait) MPI_Waitall(Mixture::size, mixture.requests.data(), statuses.all());
    const auto before = mixture.requests;
    for (int done = 0; !wait && done == 0;) {
      EXPECT_TRUE(mixture.requests == before) << "an unsuccessful MPI_Testall changed a request";
      MPI_Testall(Mixture::size, mixture.requests.data(), &done, statuses.all());
    }
    for (int i = 0; i < Mixture::size; ++i) {
      if (mixture.active(i)) mixture.ended(i, statuses.at(i));
    }
  });
}

TEST(Completion, Any) {
  end_mixtures([](Mixture& mixture, Statuses& statuses, bool wait) {
    for (int index = 0, found = 1; found == 0 || index != MPI_UNDEFINED;) {
      if (wait) {
        MPI_Waitany(Mixture::size, mixture.requests.data(), &index, statuses.one());
      } else {
        MPI_Testany(Mixture::size, mixture.requests.data(), &index, &found, statuses.one());
      }
      if (index != MPI_UNDEFINED) mixture.ended(index, statuses.at(0));
    }
  });
}

TEST(Completion, Some) {
  end_mixtures([](Mixture& mixture, Statuses& statuses, bool wait) {
    std::array<int, Mixture::size> indices{};
    for (int count = 0; count != MPI_UNDEFINED;) {
      (wait ? MPI_Waitsome : MPI_Testsome)(Mixture::size, mixture.requests.data(), &count,
                                           indices.data(), statuses.all());
      EXPECT_FALSE(wait && count == 0);
      for (int i = 0; i < count; ++i) mixture.ended(indices[i], statuses.at(i));
    }
  });
}

TEST(Completion, GetStatusDeliversTheResultAndKeepsTheRequest) {
  Mixture mixture;
  for (int i = 0; i < Mixture::size; ++i) {
    MPI_Status status;
    for (int done = 0; done == 0;) MPI_Request_get_status(mixture.requests[i], &done, &status);
    if (mixture.active(i)) mixture.expect_result(i, &status);
    MPI_Wait(&mixture.requests[i], &status);
    if (mixture.active(i)) mixture.ended(i, &status);
  }
  mixture.expect_all_ended();
}

// In the first round only the host's request can end, and in the second only ours.
TEST(Completion, AnyAndSomeDoNotWaitForTheOtherRequest) {
  for (const bool some : {false, true}) {
    for (const int ready : {1, 0}) {
      const ExpectHandled handled(1);
      std::array<MPI_Request, 2> requests{MPI_REQUEST_NULL, MPI_REQUEST_NULL};
      const auto let_end = [&](int index) {
        if (index == 0) MPI_Ibarrier(MPI_COMM_WORLD, &requests[0]);
        if (index == 1 && world_rank() == 1) MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
      };
      const Flags flags;
      if (world_rank() == 0) {
        let_end(0);
        MPI_Irecv(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[1]);
        std::array<int, 2> ended{-1, -1};
        int count = 1;
        if (some) MPI_Waitsome(2, requests.data(), &count, ended.data(), MPI_STATUSES_IGNORE);
        if (!some) MPI_Waitany(2, requests.data(), ended.data(), MPI_STATUS_IGNORE);
        EXPECT_EQ(count, 1);
        EXPECT_EQ(ended[0], ready);
        flags.raise();
      } else {
        let_end(ready);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        flags.await(0);
        let_end(1 - ready);
      }
      MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    }
  }
}

}  // namespace
}  // namespace openhcoll::testing
