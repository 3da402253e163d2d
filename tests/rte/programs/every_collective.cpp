// Calls each collective once in each form, and prints nothing unless something is wrong.
//
//   every_collective [CALLS]    OpenHcoll must take this many; by default all 68, as a persistent
//                               collective counts twice
#include <cstdio>
#include <string>

#include "tests/rte/support/call.hpp"

int main(int argc, char** argv) {
  using namespace openhcoll;
  using namespace openhcoll::testing;
  const std::uint64_t due = argc > 1 ? std::stoull(argv[1]) : 4 * kind_count;
  start_job(false);
  std::string mistakes;
  for (const Kind kind : all_kinds) {
    for (const Form form : all_forms) {
      mistakes +=
          Call({.kind = kind, .form = form, .count = 5}, MPI_COMM_WORLD, Taker::unchecked).run();
    }
  }
  if (handled_calls() != due) mistakes += std::to_string(handled_calls()) + " calls were taken\n";
  end_job();
  std::fputs(mistakes.c_str(), stderr);
  return mistakes.empty() ? 0 : 1;
}
