// Wait, Test and their kin, for any mix of our requests and the host's. With none of ours active,
// each goes straight to the host.
#include <algorithm>
#include <vector>

#include "rte/pmpi/requests.hpp"

namespace openhcoll::pmpi {
namespace {

using requests::any_active;
using requests::Record;

using TestAll = int(int, MPI_Request*, int*, MPI_Status*);
using TestAny = int(int, MPI_Request*, int*, int*, MPI_Status*);
using TestSome = int(int, MPI_Request*, int*, int*, MPI_Status*);

struct {
  decltype(MPI_Wait)* wait;
  decltype(MPI_Waitall)* wait_all;
  decltype(MPI_Waitany)* wait_any;
  decltype(MPI_Waitsome)* wait_some;
  decltype(MPI_Test)* test;
  TestAll* test_all;
  TestAny* test_any;
  TestSome* test_some;
  decltype(MPI_Request_get_status)* status;
  TestAll* status_all;
  TestAny* status_any;
  TestSome* status_some;
  decltype(MPI_Start)* start;
  decltype(MPI_Startall)* start_all;
  decltype(MPI_Request_free)* free;
} host;

/// MPI_Request_get_status and its kin only look.
enum class Mode { complete, look };

Record* active_record(MPI_Request handle) {
  Record* record = requests::find(handle);
  return record != nullptr && record->active ? record : nullptr;
}

MPI_Status* status_at(MPI_Status* statuses, int index) {
  return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses + index;
}

/// Reports a finished request of ours, and returns its error code.
int conclude(Record& record, MPI_Request& handle, MPI_Status* status, Mode mode) {
  if (status != MPI_STATUS_IGNORE) {
    int done = 0;
    host.status(MPI_REQUEST_NULL, &done, status);  // the empty status
  }
  const openhcoll_status outcome = openhcoll_peek(record.request);
  const MPI_Comm comm = outcome != OPENHCOLL_OK ? requests::comm_of(record) : MPI_COMM_NULL;
  if (mode == Mode::complete) requests::complete(record, handle);
  return error_code_for(outcome, comm);
}

/// Our active requests within a list. The host sees them as inactive and passes over them.
class Ours {
 public:
  struct Entry {
    int index;
    Record* record;

    bool done() const { return openhcoll_peek(record->request) != OPENHCOLL_IN_PROGRESS; }
  };

  Ours(int count, MPI_Request* handles) : handles_(handles) {
    for (int i = 0; i < count && handles != nullptr; ++i) {
      if (Record* record = active_record(handles[i])) entries_.push_back({i, record});
    }
  }

  bool empty() const { return entries_.empty(); }
  const std::vector<Entry>& entries() const { return entries_; }

  int conclude(const Entry& entry, MPI_Status* status, Mode mode) const {
    return pmpi::conclude(*entry.record, handles_[entry.index], status, mode);
  }

 private:
  MPI_Request* handles_;
  std::vector<Entry> entries_;
};

/// In a call on many requests, errors are told in the statuses: all are filled in, or none.
class Errors {
 public:
  Errors(int hosts_error, MPI_Status* statuses) : error_(hosts_error), statuses_(statuses) {}

  /// The first `filled` statuses are in use, `position` among them.
  void note(int error, int position, int filled) {
    const bool first_error = error != MPI_SUCCESS && error_ == MPI_SUCCESS;
    if (first_error) error_ = MPI_ERR_IN_STATUS;
    if (error_ == MPI_SUCCESS || statuses_ == MPI_STATUSES_IGNORE) return;
    for (int i = 0; first_error && i < filled; ++i) statuses_[i].MPI_ERROR = MPI_SUCCESS;
    statuses_[position].MPI_ERROR = error;
  }
  int result() const { return error_; }

 private:
  int error_;
  MPI_Status* statuses_;
};

/// Lets the host work on its requests in the list without completing any: the added receive never
/// ends. Plain progress is not enough, as MPICH moves file requests only when they are tested.
void test_without_completing(int count, MPI_Request* handles) {
  constexpr int tag_never_sent = 2;
  std::vector<MPI_Request> all(handles, handles + count);
  PMPI_Irecv(nullptr, 0, MPI_BYTE, 0, tag_never_sent, adapter.self, &all.emplace_back());
  int done = 0;
  host.test_all(count + 1, all.data(), &done, MPI_STATUSES_IGNORE);
  std::copy_n(all.begin(), count, handles);  // it does free those that have failed
  PMPI_Cancel(&all.back());
  host.wait(&all.back(), MPI_STATUS_IGNORE);
}

// One look at a mixed list. The caller has made our progress; the host's call makes the host's.

int check_all(const Ours& ours, int count, MPI_Request* handles, int* done, MPI_Status* statuses,
              Mode mode) {
  if (!std::ranges::all_of(ours.entries(), &Ours::Entry::done)) {
    const bool has_others = std::ssize(ours.entries()) < count;
    if (has_others && mode == Mode::complete) test_without_completing(count, handles);
    drive_host();
    *done = 0;
    return MPI_SUCCESS;
  }
  TestAll* hosts = mode == Mode::complete ? host.test_all : host.status_all;
  Errors errors(hosts(count, handles, done, statuses), statuses);
  if (*done == 0) return errors.result();
  for (const Ours::Entry& entry : ours.entries()) {
    errors.note(ours.conclude(entry, status_at(statuses, entry.index), mode), entry.index, count);
  }
  return errors.result();
}

int check_any(const Ours& ours, int count, MPI_Request* handles, int* index, int* done,
              MPI_Status* status, Mode mode) {
  if (const auto entry = std::ranges::find_if(ours.entries(), &Ours::Entry::done);
      entry != ours.entries().end()) {
    *index = entry->index;
    *done = 1;
    return ours.conclude(*entry, status, mode);
  }
  TestAny* hosts = mode == Mode::complete ? host.test_any : host.status_any;
  const int error = hosts(count, handles, index, done, status);
  if (error == MPI_SUCCESS && *done != 0 && *index == MPI_UNDEFINED && !ours.empty()) {
    drive_host();  // with no request of its own, the host has not moved
    *done = 0;
  }
  return error;
}

int check_some(const Ours& ours, int count, MPI_Request* handles, int* done_count, int* indices,
               MPI_Status* statuses, Mode mode) {
  TestSome* hosts = mode == Mode::complete ? host.test_some : host.status_some;
  const int error = hosts(count, handles, done_count, indices, statuses);
  if (ours.empty() || (error != MPI_SUCCESS && error != MPI_ERR_IN_STATUS)) return error;
  if (*done_count == MPI_UNDEFINED) {
    drive_host();
    *done_count = 0;
  }
  Errors errors(error, statuses);
  for (const Ours::Entry& entry : ours.entries()) {
    if (!entry.done()) continue;
    const int position = (*done_count)++;
    indices[position] = entry.index;
    errors.note(ours.conclude(entry, status_at(statuses, position), mode), position, *done_count);
  }
  return errors.result();
}

/// Calls `check(done)` until it says so or fails, driving our operations in between.
template <typename Check>
int poll_until_done(Check check) {
  for (std::uint64_t idle_rounds = 0;;) {
    int done = 0;
    const int error = check(done);
    if (error != MPI_SUCCESS || done != 0) return error;
    if (openhcoll_progress(adapter.runtime) != 0) {
      idle_rounds = 0;
    } else {
      openhcoll_idle(adapter.runtime, idle_rounds++);
    }
  }
}

// The entry points.

int wait(MPI_Request* handle, MPI_Status* status) {
  if (!any_active() || handle == nullptr) return host.wait(handle, status);
  if (Record* record = active_record(*handle)) {
    openhcoll_wait(record->request);
    return conclude(*record, *handle, status, Mode::complete);
  }
  if (adapter.host_has_hook) return host.wait(handle, status);
  return poll_until_done([&](int& done) { return host.test(handle, &done, status); });
}

/// Whether a wait on a list can be left to the host.
bool host_can_wait(const Ours& ours) { return ours.empty() && adapter.host_has_hook; }

int wait_all(int count, MPI_Request* handles, MPI_Status* statuses) {
  if (!any_active()) return host.wait_all(count, handles, statuses);
  const Ours ours(count, handles);
  if (host_can_wait(ours)) return host.wait_all(count, handles, statuses);
  if (std::ssize(ours.entries()) == count) {
    for (const Ours::Entry& entry : ours.entries()) openhcoll_wait(entry.record->request);
  }
  return poll_until_done(
      [&](int& done) { return check_all(ours, count, handles, &done, statuses, Mode::complete); });
}

int wait_any(int count, MPI_Request* handles, int* index, MPI_Status* status) {
  if (!any_active()) return host.wait_any(count, handles, index, status);
  const Ours ours(count, handles);
  if (host_can_wait(ours)) return host.wait_any(count, handles, index, status);
  return poll_until_done([&](int& done) {
    return check_any(ours, count, handles, index, &done, status, Mode::complete);
  });
}

int wait_some(int count, MPI_Request* handles, int* done_count, int* indices,
              MPI_Status* statuses) {
  if (!any_active()) return host.wait_some(count, handles, done_count, indices, statuses);
  const Ours ours(count, handles);
  if (host_can_wait(ours)) return host.wait_some(count, handles, done_count, indices, statuses);
  return poll_until_done([&](int& done) {
    const int error =
        check_some(ours, count, handles, done_count, indices, statuses, Mode::complete);
    done = error == MPI_SUCCESS && *done_count != 0 ? 1 : 0;
    return error;
  });
}

int check_one(Record& record, MPI_Request& handle, int* done, MPI_Status* status, Mode mode) {
  *done = openhcoll_test(record.request) != OPENHCOLL_IN_PROGRESS ? 1 : 0;
  return *done != 0 ? conclude(record, handle, status, mode) : MPI_SUCCESS;
}

int test(MPI_Request* handle, int* done, MPI_Status* status) {
  if (!any_active() || handle == nullptr) return host.test(handle, done, status);
  if (Record* record = active_record(*handle)) {
    return check_one(*record, *handle, done, status, Mode::complete);
  }
  openhcoll_progress(adapter.runtime);
  return host.test(handle, done, status);
}

int get_status(MPI_Request handle, int* done, MPI_Status* status) {
  if (!any_active()) return host.status(handle, done, status);
  if (Record* record = active_record(handle)) {
    return check_one(*record, handle, done, status, Mode::look);
  }
  openhcoll_progress(adapter.runtime);
  return host.status(handle, done, status);
}

/// A Test or get_status call on a list, from the `check_` function of its kind.
template <auto check, Mode mode, typename... Results>
int test_list(int count, MPI_Request* handles, Results... results) {
  if (!any_active()) return check(Ours(0, handles), count, handles, results..., mode);
  openhcoll_progress(adapter.runtime);
  return check(Ours(count, handles), count, handles, results..., mode);
}

int start(MPI_Request* handle) {
  Record* record = handle != nullptr ? requests::find(*handle) : nullptr;
  if (record == nullptr) return host.start(handle);
  if (!record->persistent || record->active) {
    return error_code_for(OPENHCOLL_INVALID_ARGUMENT, requests::comm_of(*record));
  }
  requests::activate(*record);
  const openhcoll_status outcome = openhcoll_restart(record->request);
  return outcome == OPENHCOLL_OK ? MPI_SUCCESS
                                 : error_code_for(outcome, requests::comm_of(*record));
}

int start_all(int count, MPI_Request* handles) {
  if (handles == nullptr || std::none_of(handles, handles + std::max(count, 0), requests::find)) {
    return host.start_all(count, handles);
  }
  int error = MPI_SUCCESS;
  for (int i = 0; i < count && error == MPI_SUCCESS; ++i) error = start(handles + i);
  return error;
}

/// MPI forbids freeing an active collective.
int request_free(MPI_Request* handle) {
  Record* record = handle != nullptr ? requests::find(*handle) : nullptr;
  if (record == nullptr) return host.free(handle);
  if (openhcoll_peek(record->request) == OPENHCOLL_IN_PROGRESS) {
    return error_code_for(OPENHCOLL_INVALID_ARGUMENT, requests::comm_of(*record));
  }
  requests::free(*record, *handle);
  return MPI_SUCCESS;
}

}  // namespace

void intercept_completion() {
  using enum Mode;
  using Status = MPI_Status*;
  intercept("MPI_Wait", wait, host.wait);
  intercept("MPI_Waitall", wait_all, host.wait_all);
  intercept("MPI_Waitany", wait_any, host.wait_any);
  intercept("MPI_Waitsome", wait_some, host.wait_some);
  intercept("MPI_Test", test, host.test);
  intercept("MPI_Testall", test_list<check_all, complete, int*, Status>, host.test_all);
  intercept("MPI_Testany", test_list<check_any, complete, int*, int*, Status>, host.test_any);
  intercept("MPI_Testsome", test_list<check_some, complete, int*, int*, Status>, host.test_some);
  intercept("MPI_Request_get_status", get_status, host.status);
  intercept("MPI_Request_get_status_all", test_list<check_all, look, int*, Status>,
            host.status_all);
  intercept("MPI_Request_get_status_any", test_list<check_any, look, int*, int*, Status>,
            host.status_any);
  intercept("MPI_Request_get_status_some", test_list<check_some, look, int*, int*, Status>,
            host.status_some);
  intercept("MPI_Start", start, host.start);
  intercept("MPI_Startall", start_all, host.start_all);
  intercept("MPI_Request_free", request_free, host.free);
}

}  // namespace openhcoll::pmpi
