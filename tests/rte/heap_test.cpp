// With HCOLL_SHARED_HEAP=1: the program must not notice where its memory comes from.
#include <malloc.h>
#include <mpi.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <thread>

#include "tests/rte/support/expect.hpp"

namespace openhcoll::testing {
namespace {

using Block = std::unique_ptr<unsigned char[], decltype(&std::free)>;

Block owned(void* address) { return {static_cast<unsigned char*>(address), std::free}; }

Block filled(std::size_t bytes, int value) {
  return owned(std::memset(std::malloc(bytes), value, bytes));
}

bool is_all(const unsigned char* first, std::size_t bytes, int value) {
  return bytes == 0 || (first[0] == value && std::memcmp(first, first + 1, bytes - 1) == 0);
}

bool is_in_heap(const void* address) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const auto at = reinterpret_cast<std::uintptr_t>(address);
    if (std::stoull(line, nullptr, 16) <= at &&
        at < std::stoull(line.substr(line.find('-') + 1), nullptr, 16))
      return line.find("openhcoll-heap") != std::string::npos;
  }
  return false;
}

/// The child's exit status.
int in_child(const std::function<bool()>& work, const std::function<void()>& meanwhile) {
  std::array<int, 2> go{};
  EXPECT_EQ(pipe(go.data()), 0);
  char byte = 0;
  const pid_t child = fork();
  if (child == 0) _exit(read(go[0], &byte, 1) == 1 && work() ? 0 : 1);
  meanwhile();
  EXPECT_EQ(write(go[1], &byte, 1), 1);
  int status = -1;
  waitpid(child, &status, 0);
  for (const int end : go) close(end);
  return status;
}

TEST(SharedHeap, HoldsLargeAllocationsOfEveryKind) {
  EXPECT_FALSE(is_in_heap(filled(1000, 1).get()));
  EXPECT_TRUE(is_in_heap(std::vector<char>(mib).data()));
  for (const std::size_t alignment : {std::size_t{64}, 4 * kib, 2 * mib}) {
    void* address = nullptr;
    EXPECT_EQ(posix_memalign(&address, alignment, mib), 0);
    for (const Block& block : {owned(address), owned(aligned_alloc(alignment, 2 * mib)),
                               owned(memalign(alignment, mib))}) {
      EXPECT_TRUE(is_in_heap(block.get()));
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block.get()) % alignment, 0U);
      EXPECT_GE(malloc_usable_size(block.get()), mib);
    }
  }
  void* address = nullptr;
  EXPECT_EQ(posix_memalign(&address, 24, mib), EINVAL);
  MPI_Alloc_mem(mib, MPI_INFO_NULL, static_cast<void*>(&address));
  EXPECT_TRUE(is_in_heap(address));
  MPI_Free_mem(address);
}

/// Each live block holds its own number.
void allocate_at_random(std::uint64_t seed) {
  Random random(seed);
  std::array<std::pair<unsigned char*, std::size_t>, 24> blocks{};
  for (int step = 0; step < 1500; ++step) {
    const int number = random.below(static_cast<int>(blocks.size()));
    auto& [address, bytes] = blocks[number];
    const std::size_t wanted = 1 + random.below(2 << (12 + random.below(9)));
    if (random.below(2) == 0) {
      address = static_cast<unsigned char*>(
          std::realloc(address, wanted));  // NOLINT(bugprone-suspicious-realloc-usage)
      ASSERT_TRUE(is_all(address, std::min(bytes, wanted), number + 1)) << seed << ", " << step;
    } else {
      ASSERT_TRUE(is_all(address, bytes, number + 1)) << seed << ", " << step;
      std::free(address);
      address = static_cast<unsigned char*>(std::calloc(wanted, 1));
      ASSERT_TRUE(is_all(address, wanted, 0)) << seed << ", " << step;
    }
    std::memset(address, number + 1, std::min(malloc_usable_size(address), 2 * wanted));
    bytes = wanted;
  }
  for (const auto& [address, bytes] : blocks) std::free(address);
}

TEST(SharedHeap, ReallocKeepsAndCallocClearsInSeveralThreads) {
  const std::jthread other(allocate_at_random, 2);
  allocate_at_random(1);
}

TEST(SharedHeap, FreedMemoryGoesBackToTheSystem) {
  const std::size_t before = resident_bytes();
  for (const std::size_t bytes : {200 * mib, 10 * mib}) {
    std::vector<Block> blocks;
    while (blocks.size() * bytes < 200 * mib) blocks.push_back(filled(bytes, 1));
    EXPECT_GT(resident_bytes(), before + 100 * mib);
    blocks.clear();
    EXPECT_LT(resident_bytes(), before + 80 * mib);
  }
}

TEST(SharedHeap, DiscardedPagesReadAsZeroes) {
  const Block block = owned(std::memset(aligned_alloc(64 * kib, mib), 7, mib));
  EXPECT_EQ(madvise(block.get(), mib / 2, MADV_DONTNEED), 0);
  EXPECT_TRUE(is_all(block.get(), mib / 2, 0) && is_all(block.get() + mib / 2, mib / 2, 7));
  EXPECT_EQ(madvise(block.get(), mib, MADV_FREE), 0);
}

TEST(SharedHeap, AChildGetsItsOwnCopy) {
  const Block kept = filled(3 * mib, 1);
  Block freed_by_child = filled(mib, 2);
  const Block sparse = owned(std::calloc(1024, mib));
  sparse[500 * mib] = 3;
  const auto child = [&] {
    const bool has_copy =
        is_all(kept.get(), 3 * mib, 1) && sparse[500 * mib] == 3 && resident_bytes() < 500 * mib;
    std::memset(kept.get(), 4, 3 * mib);
    freed_by_child.reset();
    const Block own = filled(100 * mib, 5);
    return has_copy && !is_in_heap(own.get()) &&
           in_child([&] { return is_all(kept.get(), 3 * mib, 4); }, [] {}) == 0;
  };
  EXPECT_EQ(in_child(child, [&] { std::memset(kept.get(), 6, 3 * mib); }), 0);
  EXPECT_TRUE(is_in_heap(kept.get()) && is_all(kept.get(), 3 * mib, 6));
  EXPECT_TRUE(is_all(freed_by_child.get(), mib, 2));
}

TEST(SharedHeap, ForksAreSafeWhileAnotherThreadAllocates) {
  const std::jthread other(allocate_at_random, 3);
  for (int i = 0; i < 10; ++i) EXPECT_EQ(in_child([] { return filled(mib, 1)[0] == 1; }, [] {}), 0);
}

TEST(SharedHeap, TheUsualAllocatorTakesOverWhenItIsFull) {
  std::vector<Block> untouched;
  do {
    untouched.push_back(owned(std::malloc(1024 * mib)));
  } while (is_in_heap(untouched.back().get()));
  EXPECT_NE(untouched.back(), nullptr);
  const volatile std::size_t too_much = std::size_t{1} << 60;
  errno = 0;
  EXPECT_EQ(owned(std::malloc(too_much)), nullptr);
  EXPECT_EQ(errno, ENOMEM);
  EXPECT_EQ(owned(std::calloc(too_much, 1024)), nullptr);
  EXPECT_EQ(owned(std::realloc(untouched.front().get(), too_much)), nullptr);
  untouched.clear();
  EXPECT_TRUE(is_in_heap(owned(std::malloc(1024 * mib)).get()));
}

TEST(SharedHeap, SumsHaveTheSameBitsWhicheverBuffersLieInIt) {
  constexpr int count = 300'001;
  static std::array<std::array<double, count>, 2> outside;
  std::vector<double> input(count);
  std::vector<double> output(count);
  Random random(world_rank());
  for (int i = 0; i < count; ++i) outside[0][i] = input[i] = 1.0 / (1 + random.below(1000));

  const auto results = [&](int choice) {
    const bool is_odd = world_rank() % 2 != 0;
    const double* from = (choice & (is_odd ? 1 : 2)) != 0 ? input.data() : outside[0].data();
    double* to = (choice & (is_odd ? 4 : 8)) != 0 ? output.data() : outside[1].data();
    std::vector<double> all;
    const ExpectHandled handled(4);
    MPI_Allreduce(from, to, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    all.insert(all.end(), to, to + count);
    std::fill_n(to, count, 0);
    MPI_Reduce(from, to, count, MPI_DOUBLE, MPI_SUM, 1, MPI_COMM_WORLD);
    all.insert(all.end(), to, to + count);
    MPI_Scan(from, to, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    MPI_Reduce_scatter_block(from, to, count / world_size(), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    all.insert(all.end(), to, to + count);
    return all;
  };
  const std::vector<double> without = results(0);
  for (int choice = 1; choice < 16; ++choice) EXPECT_TRUE(results(choice) == without) << choice;
}

/// A card that still had the old pages registered would send their contents.
TEST(SharedHeapPages, AreSentAsTheyAreAfterTheyWereDiscarded) {
  constexpr std::size_t bytes = 256 * kib;
  const Block block = owned(aligned_alloc(64 * kib, bytes));
  EXPECT_TRUE(world_rank() != 0 || is_in_heap(block.get()));
  const ExpectHandled handled(3);
  for (int round = 1; round <= 3; ++round) {
    madvise(block.get(), bytes, MADV_DONTNEED);
    if (world_rank() == 0) std::memset(block.get(), round, bytes);
    MPI_Bcast(block.get(), bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    EXPECT_TRUE(is_all(block.get(), bytes, round)) << round;
  }
}

}  // namespace
}  // namespace openhcoll::testing
