#include "rte/pmpi/requests.hpp"

#include <utility>
#include <vector>

namespace openhcoll::pmpi::requests {
namespace {

// The MPICH family's extension. Its waits call these two, with or without a progress hook.
using Poll = int(void* state, MPI_Status* status);
using Wait = int(int count, void** states, double timeout, MPI_Status* status);
int (*start_polled_request)(MPI_Grequest_query_function*, MPI_Grequest_free_function*,
                            MPI_Grequest_cancel_function*, Poll*, Wait*, void*, MPI_Request*);

struct FreeList {
  std::mutex mutex;
  std::vector<Record*> records;
};
FreeList& free_list = *new FreeList;  // a program may call MPI from its exit handlers

MPI_Status empty_status{};
Record* latest = nullptr;  // while it runs, and only without threads
std::atomic<int> freed_while_running = 0;

/// Returns the new value.
int add_to(std::atomic<int>& counter, int change) {
  if (adapter.concurrent) return counter += change;
  const int sum = counter.load(std::memory_order_relaxed) + change;
  counter.store(sum, std::memory_order_relaxed);
  return sum;
}

Record& record_at(void* state) { return *static_cast<Record*>(state); }

void complete(Record& record) {
  if (latest == &record) latest = nullptr;
  // Released here and not in `on_free`, where the host may hold its own lock.
  if (!record.persistent) record.retained = {};
  const MPI_Request run = record.run;
  {
    const auto lock = lock_if_concurrent(free_list.mutex);
    record.is_running.store(false, std::memory_order_relaxed);
    if (std::exchange(record.was_freed_running, false)) --freed_while_running;
  }
  PMPI_Grequest_complete(run);
  release(record);
}

int on_query(void* state, MPI_Status* status) {
  const Record& record = record_at(state);
  const openhcoll_status outcome = core.peek(record.request);
  *status = empty_status;
  if (outcome == OPENHCOLL_OK || outcome == OPENHCOLL_IN_PROGRESS) return MPI_SUCCESS;
  if (current_completion == nullptr) return error_class_of(outcome);
  if (current_completion->failure == OPENHCOLL_OK) {
    current_completion->failure = outcome;
    current_completion->failed_comm = record.comm;
  }
  status->MPI_SOURCE = MPI_PROC_NULL;
  status->MPI_TAG = error_class_of(outcome);
  return MPI_SUCCESS;
}

int on_free(void* state) {
  Record& record = record_at(state);
  if (const auto lock = lock_if_concurrent(free_list.mutex);
      record.is_running.load(std::memory_order_relaxed)) {
    record.was_freed_running = true;
    ++freed_while_running;
  }
  add_to(run_count, -1);
  release(record);
  return MPI_SUCCESS;
}

/// MPI forbids cancelling a collective.
int on_cancel(void* /*state*/, int /*complete*/) { return MPI_ERR_REQUEST; }

int on_poll(void* state, MPI_Status* /*status*/) {
  if (!record_at(state).is_running.load(std::memory_order_relaxed)) return MPI_SUCCESS;
  core.test(record_at(state).request);
  if (complete_finished() != 0 || current_completion == nullptr ||
      current_completion->requests == 0)
    return MPI_SUCCESS;
  const std::uint64_t polls = current_completion->polls++;
  if (polls % current_completion->requests == 0)
    core.idle(adapter.runtime, polls / current_completion->requests);
  return MPI_SUCCESS;
}

int on_wait(int count, void** states, double /*timeout*/, MPI_Status* /*status*/) {
  for (int i = 0; i < count; ++i) core.wait(record_at(states[i]).request);
  complete_finished();
  return MPI_SUCCESS;
}

}  // namespace

// No status of the host's has both: a receive from MPI_PROC_NULL gives MPI_ANY_TAG.
int error_marked_in(const MPI_Status& status) {
  return status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG > 0 ? status.MPI_TAG : MPI_SUCCESS;
}

bool start() {
  int done = 0;
  HOST_FUNCTION(PMPI_Request_get_status)(MPI_REQUEST_NULL, &done, &empty_status);
  // MPICH's library for the standard ABI has only the second name.
  return find_in_host("PMPIX_Grequest_start", start_polled_request) ||
         find_in_host("MPIX_Grequest_start", start_polled_request) || adapter.host_has_hook;
}

/// A request that the program has neither completed nor freed is abandoned: its peers may never
/// join it.
void stop() {
  for (std::uint64_t round = 0; freed_while_running != 0; core.idle(adapter.runtime, round++)) {
    core.progress(adapter.runtime);
    complete_finished();
  }
  run_count = 0;
  for (const Record* record : std::exchange(free_list.records, {})) delete record;
}

Record& make_record(openhcoll_request* request, const Communicator& comm,
                    RetainedHandles retained) {
  if (freed_while_running != 0) complete_finished();  // no Wait will complete them
  auto lock = lock_if_concurrent(free_list.mutex);
  Record& record = free_list.records.empty() ? *new Record : *free_list.records.back();
  if (!free_list.records.empty()) free_list.records.pop_back();
  lock = {};
  record.request = request;
  record.comm = comm.serial_number;
  record.retained = std::move(retained);
  record.persistent = false;
  record.users.store(1, std::memory_order_relaxed);
  return record;
}

void release(Record& record) {
  if (add_to(record.users, -1) != 0 || adapter.runtime == nullptr) return;
  core.request_free(record.request);
  record.retained = {};
  const auto lock = lock_if_concurrent(free_list.mutex);
  free_list.records.push_back(&record);
}

MPI_Request begin_run(Record& record) {
  add_to(record.users, 2);  // until it has finished, and until the host has freed it
  add_to(run_count, 1);
  record.is_running.store(true, std::memory_order_relaxed);
  MPI_Request run = MPI_REQUEST_NULL;
  if (start_polled_request != nullptr) {
    start_polled_request(on_query, on_free, on_cancel, on_poll, on_wait, &record, &run);
  } else {
    PMPI_Grequest_start(on_query, on_free, on_cancel, &record, &run);
  }
  record.run = run;
  if (core.peek(record.request) != OPENHCOLL_IN_PROGRESS) {
    complete(record);
  } else {
    if (!adapter.concurrent) latest = &record;
    core.watch(record.request, &record);
  }
  return run;
}

int complete_finished() {
  // The host calls this in each round of its waits.
  if (!any_active() && freed_while_running == 0) return 0;
  int finished = 0;
  for (; void* record = core.take_finished(adapter.runtime); ++finished)
    complete(record_at(record));
  return finished;
}

void await_if_ours(MPI_Request handle) {
  if (latest == nullptr || latest->run != handle) return;
  core.wait(latest->request);
  complete_finished();
}

}  // namespace openhcoll::pmpi::requests
