#pragma once

#include <gtest/gtest.h>
#include <regex.h>

#include "tests/faults/process_host.hpp"

namespace openhcoll::testing {

inline bool matches(const std::string& text, const std::string& pattern) {
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) return false;
  const bool found = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return found;
}

enum class Calls { taken, declined };

/// The job ran to its end, and printed one line that matches `warning`, or none if that is empty.
inline void expect_survival(const JobOutcome& job, Calls calls, const std::string& warning = "") {
  EXPECT_TRUE(job.succeeded()) << ::testing::PrintToString(job.endings) << job.output;
  EXPECT_EQ(job.taken, calls == Calls::taken) << job.output;
  if (warning.empty()) {
    EXPECT_EQ(job.output, "");
    return;
  }
  EXPECT_EQ(job.lines(), 1) << job.output;
  EXPECT_TRUE(matches(job.output, "^openhcoll: .*" + warning)) << job.output << "lacks " << warning;
}

/// Two ranks on each machine.
inline void place_in_pairs(int rank) { add_fault("machine=" + std::to_string(rank / 2)); }

}  // namespace openhcoll::testing
