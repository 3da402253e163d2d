#pragma once

#include <stdexcept>

#include "tools/bench/job.hpp"
#include "tools/common/recording.hpp"

namespace openhcoll::bench {

/// Collective. Only rank 0 needs to be able to read the file. A failure throws on all ranks.
inline RecordedRun read_recording(Job& job, const std::string& path) {
  std::string text;
  std::string failure;
  try {
    if (job.facts().rank == 0) text = RecordedRun::read_text(path);
  } catch (const std::runtime_error& error) {
    failure = error.what();
  }
  failure = job.broadcast_text(failure);
  if (!failure.empty()) throw std::runtime_error(failure);
  return RecordedRun::parse(job.broadcast_text(text), path);
}

}  // namespace openhcoll::bench
