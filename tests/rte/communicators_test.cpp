// Communicators, however they are made and whenever they end.
#include "tests/rte/support/communicators.hpp"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <numeric>

#include "tests/rte/support/call.hpp"
#include "tests/rte/support/expect.hpp"

namespace openhcoll::testing {
namespace {

MPI_Comm duplicate(MPI_Comm parent = MPI_COMM_WORLD) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(parent, &comm);
  return comm;
}

MPI_Comm split(int colour, int key, MPI_Comm parent = MPI_COMM_WORLD) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(parent, colour, key, &comm);
  return comm;
}

/// The first call is nonblocking, which leaves no chance to agree on anything.
void try_out(MPI_Comm comm) {
  expect_none(Call({.kind = OPENHCOLL_ALLGATHER, .form = OPENHCOLL_NONBLOCKING}, comm).run());
  CaseRandomizer vary(size_of(comm));
  for (const Kind kind : group_kinds) {
    expect_none(Call(vary({.kind = kind, .count = kind % 3 == 0 ? 9000U : 3U}), comm).run());
  }
}

void try_out_and_free(MPI_Comm comm) {
  if (comm == MPI_COMM_NULL) return;
  try_out(comm);
  MPI_Comm_free(&comm);
}

TEST(Communicators, Self) {
  try_out(MPI_COMM_SELF);
  try_out_and_free(duplicate(MPI_COMM_SELF));
}

TEST(Communicators, Duplicates) {
  MPI_Comm child = duplicate();
  MPI_Comm grandchild = MPI_COMM_NULL;
  MPI_Comm_dup_with_info(child, MPI_INFO_NULL, &grandchild);
  try_out_and_free(child);
  try_out_and_free(grandchild);
}

TEST(Communicators, SplitsOfEverySize) {
  for (int size = 1; size <= world_size(); ++size) {
    try_out_and_free(split(world_rank() < size ? 0 : 1, size % 2 == 0 ? -world_rank() : 0));
  }
  try_out_and_free(split(world_rank() == 0 ? MPI_UNDEFINED : world_rank() % 2, 0));
  MPI_Comm interleaved = split(0, world_rank() % 2);
  try_out_and_free(split(rank_in(interleaved) % 2, 0, interleaved));
  try_out_and_free(interleaved);
}

TEST(Communicators, SplitByType) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, -world_rank(), MPI_INFO_NULL, &comm);
  try_out_and_free(comm);
}

TEST(Communicators, FromGroups) {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  for (const int left_out : {0, world_size() - 1}) {
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Group_excl(world, 1, &left_out, &group);
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_create(MPI_COMM_WORLD, group, &comm);
    try_out_and_free(comm);
    if (world_rank() != left_out) {
      // Fortran bindings call the second.
      for (const auto create : {MPI_Comm_create_group, PMPI_Comm_create_group}) {
        create(MPI_COMM_WORLD, group, 5, &comm);
        try_out_and_free(comm);
      }
    }
    MPI_Group_free(&group);
  }
  MPI_Group_free(&world);
  // Some ranks have now made more communicators from the world than others.
  try_out_and_free(duplicate());
}

TEST(Communicators, Cartesian) {
  std::array<int, 2> sides{};
  const std::array periodic{1, 0};
  MPI_Dims_create(world_size(), 2, sides.data());
  MPI_Comm grid = MPI_COMM_NULL;
  MPI_Cart_create(MPI_COMM_WORLD, 2, sides.data(), periodic.data(), 1, &grid);
  for (const std::array<int, 2>& kept : {std::array{1, 0}, std::array{0, 1}}) {
    MPI_Comm line = MPI_COMM_NULL;
    MPI_Cart_sub(grid, kept.data(), &line);
    try_out_and_free(line);
  }
  try_out_and_free(grid);
}

TEST(Communicators, Graphs) {
  std::vector<int> ends(world_size());
  std::iota(ends.begin(), ends.end(), 1);
  std::vector<int> successors = ends;
  successors.back() = 0;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Graph_create(MPI_COMM_WORLD, world_size(), ends.data(), successors.data(), 0, &comm);
  try_out_and_free(comm);

  const int me = world_rank();
  const int predecessor = (me + world_size() - 1) % world_size();
  const int one = 1;
  MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &me, &one, &successors[me], &one, MPI_INFO_NULL, 0,
                        &comm);
  try_out_and_free(comm);
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &predecessor, &one, 1, &successors[me], &one,
                                 MPI_INFO_NULL, 0, &comm);
  try_out_and_free(comm);
}

TEST(Communicators, MergedFromAnIntercommunicator) {
  MPI_Comm inter = make_intercommunicator(world_rank() % 2 != 0);
  MPI_Comm merged = MPI_COMM_NULL;
  MPI_Intercomm_merge(inter, world_rank() % 2 == 0 ? 1 : 0, &merged);
  MPI_Comm_free(&inter);
  try_out_and_free(merged);
}

TEST(Communicators, NonblockingDuplicatesPendingWithABcast) {
  std::array<MPI_Comm, 10> comms{};
  std::array<MPI_Request, 10> requests{};
  Call bcast({.kind = OPENHCOLL_BCAST, .form = OPENHCOLL_NONBLOCKING, .count = 50'000});
  for (std::size_t i = 0; i < comms.size(); ++i) {
    if (i == comms.size() / 2) bcast.start();
    MPI_Comm_idup(MPI_COMM_WORLD, &comms[i], &requests[i]);
  }
  MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);

  // Ranks start these in different orders, so only their communicators tell them apart.
  std::deque<Call> sums;
  for (MPI_Comm comm : comms) {
    sums.emplace_back(
        Case{.kind = OPENHCOLL_ALLREDUCE, .form = OPENHCOLL_NONBLOCKING, .seed = sums.size()},
        comm);
  }
  for (std::size_t i = 0; i < sums.size(); ++i) sums[(i + world_rank()) % sums.size()].start();
  for (Call& sum : sums) {
    sum.wait();
    expect_none(sum.mismatches());
  }
  bcast.wait();
  expect_none(bcast.mismatches());
  for (MPI_Comm& comm : comms) MPI_Comm_free(&comm);
}

// Open MPI makes the duplicate with collectives of its own on the parent, whenever it has a turn.
TEST(Communicators, CollectivesOnTheParentOfAPendingDuplicate) {
  for (int round = 0; round < 8; ++round) {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_idup(MPI_COMM_WORLD, &comm, &request);
    int done = 0;
    for (int call = 0; call < 20; ++call) {
      if (round % world_size() == world_rank()) {
        usleep(100);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      }
      expect_right({.kind = OPENHCOLL_ALLREDUCE,
                    .form = all_forms[call % 2],
                    .type = "MPI_INT",
                    .op = Op::max});
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    expect_none(Call({.kind = OPENHCOLL_BARRIER}, comm).run());
    MPI_Comm_free(&comm);
  }
}

// Open MPI agrees on a context id with at least three allreduces.
TEST(Constructors, AgreeThroughOpenHcollUntilTheParentHasHadAnIdup) {
  MPI_Comm parent = split(0, -world_rank());
  const auto calls_taken_by_dup = [&] {
    const std::uint64_t before = handled_calls();
    MPI_Comm comm = duplicate(parent);
    const std::uint64_t taken = handled_calls() - before;
    try_out_and_free(comm);
    return taken;
  };
  EXPECT_GE(calls_taken_by_dup(), 3U);
  {
    const ExpectHandled none(0);
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_idup(parent, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm);
  }
  EXPECT_EQ(calls_taken_by_dup(), 0U);
  MPI_Comm_free(&parent);
}

// Each rank has other ids in use, so the agreement takes many rounds.
TEST(Constructors, AgreeBesidePendingCallsAndOnRanksWithOtherIdsInUse) {
  MPI_Comm parent = duplicate();
  MPI_Comm other_parent = duplicate();
  std::vector<MPI_Comm> own(40);
  std::ranges::generate(own, [] { return duplicate(MPI_COMM_SELF); });
  for (std::size_t i = world_rank(); i < own.size(); i += world_size()) MPI_Comm_free(&own[i]);

  for (int round = 0; round < 8; ++round) {
    Call pending({.kind = OPENHCOLL_ALLREDUCE, .form = OPENHCOLL_NONBLOCKING, .count = 50'000},
                 parent);
    pending.start();
    MPI_Comm other = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm_idup(other_parent, &other, &request);
    if (round % world_size() == world_rank()) usleep(1000);
    MPI_Comm comm = round % 2 == 0 ? duplicate(parent)
                                   : split(world_rank() == 0 ? MPI_UNDEFINED : 0, 0, parent);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    pending.wait();
    expect_none(pending.mismatches());
    try_out_and_free(comm);
    try_out_and_free(other);
  }
  own.insert(own.end(), {parent, other_parent});
  for (MPI_Comm& comm : own) {
    if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
  }
}

// Libraries such as PETSc keep a communicator of their own in an attribute.
TEST(Constructors, AgreeWithinTheCallbackThatCopiesAnAttribute) {
  MPI_Comm parent = duplicate();
  const auto on_copy = [](MPI_Comm original, int, void*, void*, void*, int* is_copied) {
    try_out_and_free(split(0, 0, original));
    *is_copied = 0;
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(on_copy, MPI_COMM_NULL_DELETE_FN, &key, nullptr);
  MPI_Comm_set_attr(parent, key, nullptr);
  try_out_and_free(duplicate(parent));
  MPI_Comm_free(&parent);
  MPI_Comm_free_keyval(&key);
}

TEST(Constructors, LeaveAnInvalidParentToTheHost) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm comm = MPI_COMM_NULL;
  EXPECT_EQ(MPI_Comm_dup(MPI_COMM_NULL, &comm), MPI_ERR_COMM);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL);
}

TEST(Communicators, FreedInOppositeOrders) {
  std::array comms{duplicate(), split(0, 0)};
  for (MPI_Comm comm : comms) try_out(comm);
  MPI_Comm_free(&comms[world_rank() % 2]);
  MPI_Comm_free(&comms[1 - world_rank() % 2]);
  try_out_and_free(duplicate());
}

// The first is han's occasion to make its communicators. The later ones must all go to han too.
TEST(BelowHan, AllgathersOnANewDuplicate) {
  MPI_Comm comm = duplicate();
  for (int round = 0; round < 3; ++round) {
    expect_none(Call({.kind = OPENHCOLL_ALLGATHER}, comm, HandledBy::unchecked).run());
  }
  MPI_Comm_free(&comm);
}

TEST(Finalize, WithCommunicatorsThatWereNeverFreed) {
  for (int i = 0; i < 20; ++i) {
    MPI_Comm comm = i % 4 == 0 ? split(world_rank() % 2, 0) : duplicate();
    expect_none(Call({.kind = OPENHCOLL_ALLREDUCE}, comm).run());
  }
}

// Libraries clean up this way.
TEST(Finalize, RunsCollectivesInTheDeleteCallbackOfSelf) {
  const auto at_finalize = [](MPI_Comm, int, void*, void*) {
    for (const Form form : all_forms)
      expect_right({.kind = OPENHCOLL_ALLREDUCE, .form = form, .count = 9000});
    return MPI_SUCCESS;
  };
  int key = MPI_KEYVAL_INVALID;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, nullptr);
  EXPECT_EQ(MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr), MPI_SUCCESS);
}

// The host copies attributes to a communicator of threads or of survivors, as it does to a
// duplicate.
TEST(LeftToTheHost, CommunicatorsThatAreMadeInAnUnknownWayAndTheirParts) {
  MPI_Comm unknown = MPI_COMM_NULL;
  MPI_Comm part = MPI_COMM_NULL;
  OF_HOST(PMPI_Comm_dup)(MPI_COMM_WORLD, &unknown);
  MPI_Comm_split(unknown, 0, -world_rank(), &part);
  for (MPI_Comm comm : {unknown, part}) {
    for (const Form form : {OPENHCOLL_BLOCKING, OPENHCOLL_NONBLOCKING}) {
      expect_none(Call({.kind = OPENHCOLL_ALLGATHER, .form = form}, comm, HandledBy::host).run());
    }
    MPI_Comm_free(&comm);
  }
}

TEST(LeftToTheHost, UserOpsThatOnlyTheHostCanKeepMoving) {
  for (const Form form : all_forms) {
    for (const Kind kind : {OPENHCOLL_ALLREDUCE, OPENHCOLL_SCAN}) {
      expect_right({.kind = kind, .form = form, .count = 5, .op = Op::matrix_product});
    }
  }
}

}  // namespace
}  // namespace openhcoll::testing
