// The Wait and Test functions. The host completes the requests. We only substitute the active runs
// for our persistent requests, and raise a collective's error on that collective's own
// communicator.
#include <algorithm>
#include <utility>

#include "rte/mpi/declined_requests.hpp"
#include "rte/pmpi/communicators.hpp"
#include "rte/pmpi/persistent.hpp"

namespace openhcoll::pmpi {
namespace {

using requests::CompletionCall;

enum class Mode {
  wait,
  wait_for_any,
  test,
  query  // the MPI_Request_get_status functions, in which MPICH does not poll a request
};

/// Calls the host's function. A failed collective of ours is recorded in `seen`.
template <Mode mode>
int call_host(int count, MPI_Request* handles, CompletionCall& seen, auto call) {
  constexpr bool waits = mode == Mode::wait || mode == Mode::wait_for_any;
  const declined_requests::InUse in_use(mode == Mode::wait ? OPENHCOLL_WAITING : OPENHCOLL_POLLING,
                                        count, handles);
  if (!requests::any_active()) return call();
  const persistent::Substitution runs(count, handles);
  if (waits && count == 1 && handles != nullptr) requests::await_if_ours(*handles);
  if (mode == Mode::query) {
    core.progress(adapter.runtime);
    requests::complete_finished();
  }
  seen.requests = waits ? count : 0;
  CompletionCall* const outer = std::exchange(requests::current_completion, &seen);
  const int error = call();
  requests::current_completion = outer;
  return error;
}

/// For a call that reports one request.
template <Mode mode>
int report_one(int count, MPI_Request* handles, auto call) {
  CompletionCall seen;
  const int error = call_host<mode>(count, handles, seen, call);
  if (seen.failure == OPENHCOLL_OK) return error;
  return error_code_for(seen.failure, communicators::handle_or_world(seen.failed_comm));
}

/// For a call that reports `*reported` requests. MPI_ERROR must be set in all of their statuses, or
/// in none.
template <Mode mode>
int report_many(int count, MPI_Request* handles, const int* reported, MPI_Status* statuses,
                auto call) {
  CompletionCall seen;
  const int error = call_host<mode>(count, handles, seen, call);
  if (seen.failure == OPENHCOLL_OK) return error;
  for (int i = 0; statuses != MPI_STATUSES_IGNORE && i < *reported; ++i) {
    const int ours = requests::error_marked_in(statuses[i]);
    if (ours != MPI_SUCCESS || error == MPI_SUCCESS) statuses[i].MPI_ERROR = ours;
  }
  error_code_for(seen.failure, communicators::handle_or_world(seen.failed_comm));
  return MPI_ERR_IN_STATUS;
}

// One for each signature. `Flag` is `int*` where the function has a flag.

template <Mode mode, typename... Flag>
struct One {
  static inline int (*host_function)(MPI_Request*, Flag..., MPI_Status*);
  static int ours(MPI_Request* handle, Flag... flag, MPI_Status* status) {
    return report_one<mode>(1, handle, [&] { return host_function(handle, flag..., status); });
  }
};

template <typename... Results>
struct ByValue {
  static inline int (*host_function)(MPI_Request, Results...);
  static int ours(MPI_Request handle, Results... results) {
    return report_one<Mode::query>(1, &handle, [&] { return host_function(handle, results...); });
  }
};

template <Mode mode, typename... Flag>
struct Any {
  static inline int (*host_function)(int, MPI_Request*, int*, Flag..., MPI_Status*);
  static int ours(int count, MPI_Request* handles, int* index, Flag... flag, MPI_Status* status) {
    return report_one<mode>(count, handles,
                            [&] { return host_function(count, handles, index, flag..., status); });
  }
};

template <Mode mode, typename... Flag>
struct All {
  static inline int (*host_function)(int, MPI_Request*, Flag..., MPI_Status*);
  static int ours(int count, MPI_Request* handles, Flag... flag, MPI_Status* statuses) {
    return report_many<mode>(count, handles, &count, statuses,
                             [&] { return host_function(count, handles, flag..., statuses); });
  }
};

template <Mode mode>
struct Some {
  static inline int (*host_function)(int, MPI_Request*, int*, int*, MPI_Status*);
  static int ours(int count, MPI_Request* handles, int* done, int* indices, MPI_Status* statuses) {
    return report_many<mode>(count, handles, done, statuses, [&] {
      return host_function(count, handles, done, indices, statuses);
    });
  }
};

template <typename Wrapper>
void wrap(const char* name) {
  intercept(name, Wrapper::ours, Wrapper::host_function);
}

}  // namespace

void intercept_completion() {
  using enum Mode;
  declined_requests::start();
  wrap<One<wait>>("MPI_Wait");
  wrap<One<test, int*>>("MPI_Test");
  wrap<ByValue<int*, MPI_Status*>>("MPI_Request_get_status");
  wrap<ByValue<>>("MPIX_Request_is_complete");
  wrap<Any<wait_for_any>>("MPI_Waitany");
  wrap<Any<test, int*>>("MPI_Testany");
  wrap<Any<query, int*>>("MPI_Request_get_status_any");
  wrap<All<wait>>("MPI_Waitall");
  wrap<All<test, int*>>("MPI_Testall");
  wrap<All<query, int*>>("MPI_Request_get_status_all");
  wrap<Some<wait_for_any>>("MPI_Waitsome");
  wrap<Some<test>>("MPI_Testsome");
  wrap<Some<query>>("MPI_Request_get_status_some");
}

}  // namespace openhcoll::pmpi
