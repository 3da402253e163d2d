// How our UCP context is configured. Only the worker uses this.
#pragma once

#include <ucp/api/ucp.h>

#include <string>

#include "base/bytes.hpp"
#include "base/pinned.hpp"
#include "progress/ucx/worker.hpp"

namespace openhcoll::ucx {

/// Throws std::runtime_error unless the status is UCS_OK.
void check(ucs_status_t status, const char* action);

/// While one lives, UCX prints no error or warning on this thread: the first error becomes part of
/// what `check` throws. So a failure to start costs the job one line, and not several per rank.
class QuietLog : Pinned {
 public:
  QuietLog();
  ~QuietLog();

 private:
  std::string first_error_;
};

class Context : Pinned {
 public:
  explicit Context(const Worker::Options& options);
  ~Context() { ucp_cleanup(handle_); }

  ucp_context_h handle() const { return handle_; }
  /// 0 leaves it to UCX.
  std::size_t rendezvous_threshold() const { return rendezvous_threshold_; }

 private:
  ucp_context_h handle_;
  std::size_t rendezvous_threshold_;
};

}  // namespace openhcoll::ucx
