// The host's own requests for calls that the runtime has declined, while a switch times those. The
// program keeps the host's handles, and the runtime is told what it does with them.
#pragma once

#include <vector>

#include "rte/mpi/adapter.hpp"

namespace openhcoll::mpi::declined_requests {

/// Only for an adapter that wraps all of the functions that take requests.
void start();
void stop();

inline constinit bool are_watched = false;
inline constinit std::atomic<bool> were_any = false;

void add(const Communicator& comm, openhcoll_form form, const MPI_Request* handle);

/// Runs `host_call`, which makes the request for a call that the runtime has been offered.
int make(const Communicator& comm, openhcoll_form form, const MPI_Request* handle, auto host_call) {
  const int error = host_call();
  if (are_watched) add(comm, form, error == MPI_SUCCESS ? handle : nullptr);
  return error;
}

/// Before MPI_Request_free.
void forget(const MPI_Request* handle);

/// Around a call of the host's that starts, tests or waits for a list of requests.
class InUse {
 public:
  InUse(openhcoll_activity activity, int count, const MPI_Request* handles) : activity_(activity) {
    if (were_any && handles != nullptr) enter(count, handles);
  }
  ~InUse() {
    if (!used_.empty()) leave();
  }
  InUse(const InUse&) = delete;
  InUse& operator=(const InUse&) = delete;

  struct Watched;

 private:
  struct Used {
    const MPI_Request* position;
    std::shared_ptr<Watched> watched;
  };

  void enter(int count, const MPI_Request* handles);
  void leave();

  openhcoll_activity activity_;
  int requests_ = 0;  // that are not null
  std::vector<Used> used_;
};

}  // namespace openhcoll::mpi::declined_requests
