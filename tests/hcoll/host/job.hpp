// Runs a test's body in one forked process per rank, since libhcoll serves one rank per process.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

namespace openhcoll::testing {

struct Job {
  int ranks = 3;
  std::vector<std::string> environment;  // NAME=value
  bool fails = false;                    // some rank must abort

  /// What the ranks printed.
  std::string run(const std::function<void()>& body) const;
};

int world_rank();
int world_size();

/// Between the ranks. `take_packet` gives an empty one if none has come.
void send_packet(int to, const std::string& packet);
std::string take_packet();

/// Whether `pattern`, a POSIX extended regular expression, occurs in `output`.
::testing::AssertionResult mentions(const std::string& output, const char* pattern);

}  // namespace openhcoll::testing
