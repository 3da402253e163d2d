// A generalised request cannot be persistent. So the program holds a persistent request of the
// host's that is never started, and each Wait or Test gets the generalised request of the current
// run instead.
#pragma once

#include <utility>
#include <vector>

#include "rte/pmpi/requests.hpp"

namespace openhcoll::pmpi::persistent {

/// Interposes MPI_Start, MPI_Startall and MPI_Request_free.
void start();
void stop();

/// Takes over the caller's reference to the record.
MPI_Request add(requests::Record& record);
/// The same for a nonblocking call, whose request then seems complete to the host.
MPI_Request add_single_run(requests::Record& record);

/// For its lifetime, replaces our active persistent requests in a list with their current runs.
class Substitution {
 public:
  Substitution(int count, MPI_Request* handles) {
    if (active_count.load(std::memory_order_relaxed) != 0 && handles != nullptr)
      substitute(count, handles);
  }
  ~Substitution() {
    if (!substituted_.empty()) restore();
  }
  Substitution(const Substitution&) = delete;
  Substitution& operator=(const Substitution&) = delete;

  static inline constinit std::atomic<int> active_count;

 private:
  void substitute(int count, MPI_Request* handles);
  void restore();

  std::vector<std::pair<MPI_Request*, MPI_Request>> substituted_;  // and the original handles
};

}  // namespace openhcoll::pmpi::persistent
