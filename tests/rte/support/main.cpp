// Runs the chosen tests on every rank. Rank 0 reports as usual; the others only their failures.
#include <gtest/gtest.h>
#include <malloc.h>

#include <cstdio>
#include <string_view>

#include "tests/rte/support/job.hpp"

namespace openhcoll::testing {
namespace {

class FailurePrinter : public ::testing::EmptyTestEventListener {
  void OnTestPartResult(const ::testing::TestPartResult& result) override {
    constexpr int most_printed = 20;
    if (!result.failed() || ++failures_ > most_printed) return;
    std::fprintf(stderr, "World rank %d, %s:%d: %s\n", world_rank(), result.file_name(),
                 result.line_number(), result.message());
  }

  int failures_ = 0;
};

/// Finalizes while GoogleTest still listens, since some tests go on inside MPI_Finalize.
class Finalizer : public ::testing::Environment {
  void TearDown() override { end_job(); }
};

}  // namespace
}  // namespace openhcoll::testing

int main(int argc, char** argv) {
  using namespace openhcoll::testing;
  ::testing::InitGoogleTest(&argc, argv);
  const bool thread_multiple = argc == 2 && std::string_view(argv[1]) == "--thread-multiple";
  if (argc > 1 && !thread_multiple) {
    std::fprintf(stderr, "Usage: %s [--gtest_filter=PATTERN] [--thread-multiple]\n", argv[0]);
    return 2;
  }
  if (GTEST_FLAG_GET(list_tests)) return RUN_ALL_TESTS();

  // Fresh pages for every case's buffers would cost more than the collectives.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);

  start_job(thread_multiple);
  ::testing::UnitTest& tests = *::testing::UnitTest::GetInstance();
  if (world_rank() != 0) {
    delete tests.listeners().Release(tests.listeners().default_result_printer());
    tests.listeners().Append(new FailurePrinter);
  }
  ::testing::AddGlobalTestEnvironment(new Finalizer);
  const int status = RUN_ALL_TESTS();
  return tests.test_to_run_count() == 0 ? 1 : status;
}
