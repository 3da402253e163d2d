#pragma once

#include "tools/bench/job.hpp"
#include "tools/check/findings.hpp"

namespace openhcoll::check {

struct Start {
  bool is_hooked_by_site;
  std::string messages;  // OpenHcoll's lines from this rank's MPI_Init
};

/// Collective. `announce` is told what comes next, in case that hangs.
void run_checks(bench::Job& job, const Start& start, Findings& findings,
                const std::function<void(const std::string&)>& announce);

}  // namespace openhcoll::check
