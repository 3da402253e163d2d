#pragma once

#include "tools/bench/job.hpp"

namespace openhcoll::bench {

/// Leaves the file as it is, so that a run that fails destroys no earlier report.
Problem check_writable(const std::string& file);
Problem write_file(const std::string& file, const std::string& text);

}  // namespace openhcoll::bench
