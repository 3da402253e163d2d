#include "rte/ompi/requests.hpp"

#include <atomic>
#include <new>
#include <utility>
#include <vector>

// ThreadSanitizer cannot see how Open MPI hands a completed request to the thread that waits.
#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define ANNOTATE_RELEASE(handle) __tsan_release(handle)
#define ANNOTATE_ACQUIRE(handle) __tsan_acquire(handle)
#else
#define ANNOTATE_RELEASE(handle)
#define ANNOTATE_ACQUIRE(handle)
#endif

namespace openhcoll::ompi::requests {
namespace {

struct Record {
  MPI_Request handle = request_new(this);
  openhcoll_request* request = nullptr;
  MPI_Comm comm{};
  RetainedHandles retained;
};

struct Table {
  std::mutex mutex;
  std::vector<Record*> free_list;
};

// Never destroyed: a program may call MPI from its exit handlers.
Table& table = *new Table;

/// Open MPI polls us in each of its waits, so with no request that must cost next to nothing.
constinit std::atomic<int> watched = 0;

Record& allocate_record() {
  const auto lock = lock_if_concurrent(table.mutex);
  if (table.free_list.empty()) return *new Record;
  Record& record = *table.free_list.back();
  table.free_list.pop_back();
  return record;
}

/// Completes Open MPI's request if the collective has finished. Another thread may then free the
/// record at once.
bool complete(const Record& record, openhcoll_status outcome) {
  if (outcome == OPENHCOLL_IN_PROGRESS) return false;
  const MPI_Request handle = record.handle;
  ANNOTATE_RELEASE(handle);
  request_complete(handle, error_class_of(outcome));
  return true;
}

inline void watch(Record& record, openhcoll_status outcome) {
  request_activate(record.handle);
  if (complete(record, outcome)) return;
  ++watched;
  core.watch(record.request, &record);
}

}  // namespace

MPI_Request add(openhcoll_request* request, MPI_Comm comm, openhcoll_kind kind, openhcoll_form form,
                RetainedHandles retained) {
  const bool persistent = form == OPENHCOLL_PERSISTENT;
  const openhcoll_status outcome = persistent ? OPENHCOLL_IN_PROGRESS : core.peek(request);
  // Open MPI 5's Fortran binding of that collective writes even into a complete request.
  if (outcome == OPENHCOLL_OK && kind != OPENHCOLL_NEIGHBOR_ALLGATHERV) {
    core.request_free(request);
    return request_that_is_complete();
  }
  Record& record = allocate_record();
  if (record.handle == nullptr) throw std::bad_alloc();
  record.request = request;
  record.comm = comm;
  record.retained = std::move(retained);
  retain_object(comm);
  request_open(record.handle, comm, persistent);
  if (!persistent) watch(record, outcome);
  return record.handle;
}

int complete_finished() {
  int finished = 0;
  for (; watched.load(std::memory_order_relaxed) != 0; ++finished) {
    const auto* record = static_cast<const Record*>(core.take_finished(adapter.runtime));
    if (record == nullptr) break;
    --watched;
    complete(*record, core.peek(record->request));
  }
  return finished;
}

void await_if_ours(MPI_Request handle) {
  const auto* record = static_cast<const Record*>(request_owner(handle));
  if (record == nullptr) return;
  core.wait(record->request);
  complete_finished();
}

/// A request that the program never completed is abandoned: its peers may never join it.
void stop() {
  complete_finished();
  for (Record* record : std::exchange(table.free_list, {})) {
    release_object(record->handle);
    delete record;
  }
}

}  // namespace openhcoll::ompi::requests

using namespace openhcoll::ompi;

int on_request_start(void* owner) {
  auto& record = *static_cast<requests::Record*>(owner);
  ANNOTATE_ACQUIRE(record.handle);
  if (!serving || core.restart(record.request) != OPENHCOLL_OK) return MPI_ERR_REQUEST;
  requests::watch(record, core.peek(record.request));
  return MPI_SUCCESS;
}

void on_request_free(void* owner) {
  auto& record = *static_cast<requests::Record*>(owner);
  ANNOTATE_ACQUIRE(record.handle);
  if (serving) core.request_free(record.request);
  record.retained = {};
  release_object(record.comm);
  const auto lock = lock_if_concurrent(requests::table.mutex);
  requests::table.free_list.push_back(&record);
}
