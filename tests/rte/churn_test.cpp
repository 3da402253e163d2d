// Communicators and windows that come and go must leave nothing behind.
#include <malloc.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iterator>

#include "tests/rte/support/call.hpp"
#include "tests/rte/support/expect.hpp"

namespace openhcoll::testing {
namespace {

struct Usage {
  std::ptrdiff_t heap = static_cast<std::ptrdiff_t>(mallinfo2().uordblks);
  std::ptrdiff_t resident = static_cast<std::ptrdiff_t>(resident_bytes());
  std::ptrdiff_t descriptors =
      std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  std::ptrdiff_t mappings = [] {
    std::ifstream maps("/proc/self/maps");
    return std::count(std::istreambuf_iterator(maps), {}, '\n');
  }();
};

/// A pool may grow once, at any time. A leak shows in every stretch.
void expect_flat_usage(std::uint64_t rounds, const std::function<void()>& round) {
  std::array<Usage, 4> usage;
  for (Usage& after_stretch : usage) {
    for (std::uint64_t i = 0; i < rounds / usage.size(); ++i) round();
    after_stretch = Usage();
  }
  const auto least_growth = [&](std::ptrdiff_t Usage::* amount) {
    return std::min({usage[1].*amount - usage[0].*amount, usage[2].*amount - usage[1].*amount,
                     usage[3].*amount - usage[2].*amount});
  };
  EXPECT_LT(least_growth(&Usage::heap), 4096);
  EXPECT_LT(least_growth(&Usage::resident), 256 * 1024);
  EXPECT_LE(least_growth(&Usage::descriptors), 0);
  EXPECT_LE(least_growth(&Usage::mappings), 0);
}

std::uint64_t rounds() { return number_from("OPENHCOLL_TEST_ROUNDS", 2000); }

void sum_and_free(MPI_Comm comm) {
  const ExpectHandled one(1);
  int ranks = 1;
  MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, comm);
  EXPECT_EQ(ranks, world_size());
  MPI_Comm_free(&comm);
}

TEST(Churn, UnusedDuplicates) {
  expect_flat_usage(rounds(), [] {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_free(&comm);
  });
}

TEST(Churn, DuplicatesWithAnAllreduce) {
  expect_flat_usage(rounds(), [] {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    sum_and_free(comm);
  });
}

TEST(Churn, SplitsWithAnAllreduce) {
  expect_flat_usage(rounds(), [] {
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank(), &comm);
    sum_and_free(comm);
  });
}

TEST(Churn, Windows) {
  expect_flat_usage(rounds() / 100, [] {
    void* memory = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
  });
}

}  // namespace
}  // namespace openhcoll::testing
