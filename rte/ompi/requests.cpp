#include "rte/ompi/requests.hpp"

#include <atomic>
#include <new>
#include <utility>
#include <vector>

namespace openhcoll::ompi::requests {
namespace {

struct Record {
  MPI_Request handle = request_new(this);
  openhcoll_request* request = nullptr;
  MPI_Comm comm{};
  Hold hold;
};

struct Table {
  std::mutex mutex;
  std::vector<Record*> spare;
  std::vector<Record*> running;

  // Unpacking a result can re-enter the progress loop, so no lock is held while checking.
  std::atomic_flag checking;
  std::vector<Record*> being_checked;
};

// Never destroyed: a program may call MPI from its exit handlers.
Table& table = *new Table;

Record& take_spare() {
  const auto lock = lock_if_concurrent(table.mutex);
  if (table.spare.empty()) return *new Record;
  Record& record = *table.spare.back();
  table.spare.pop_back();
  return record;
}

/// If it has finished. Another thread may then free the record at once.
bool complete(const Record& record) {
  const openhcoll_status outcome = openhcoll_peek(record.request);
  if (outcome == OPENHCOLL_IN_PROGRESS) return false;
  request_complete(record.handle, error_class_of(outcome));
  return true;
}

void watch(Record& record) {
  request_activate(record.handle);
  if (complete(record)) return;
  const auto lock = lock_if_concurrent(table.mutex);
  table.running.push_back(&record);
  any_running.store(true, std::memory_order_relaxed);
}

}  // namespace

MPI_Request add(openhcoll_request* request, MPI_Comm comm, bool persistent, Hold hold) {
  Record& record = take_spare();
  if (record.handle == nullptr) throw std::bad_alloc();
  record.request = request;
  record.comm = comm;
  record.hold = std::move(hold);
  retain_object(comm);
  request_open(record.handle, comm, persistent);
  if (!persistent) watch(record);
  return record.handle;
}

int complete_finished() {
  if (!any_running.load(std::memory_order_relaxed) ||
      table.checking.test_and_set(std::memory_order_acquire)) {
    return 0;
  }
  std::vector<Record*>& batch = table.being_checked;
  auto lock = lock_if_concurrent(table.mutex);
  batch.swap(table.running);
  lock = {};

  const auto finished =
      std::erase_if(batch, [](const Record* record) { return complete(*record); });

  lock = lock_if_concurrent(table.mutex);
  table.running.insert(table.running.begin(), batch.begin(), batch.end());
  any_running.store(!table.running.empty(), std::memory_order_relaxed);
  batch.clear();
  table.checking.clear(std::memory_order_release);
  return static_cast<int>(finished);
}

void await_if_ours(MPI_Request handle) {
  const auto* record = static_cast<const Record*>(request_owner(handle));
  if (record == nullptr) return;
  openhcoll_wait(record->request);
  complete_finished();
}

/// A request that the program never completed is abandoned: its peers may never join it.
void stop() {
  complete_finished();
  table.running.clear();
  any_running = false;
  for (Record* record : std::exchange(table.spare, {})) {
    release_object(record->handle);
    delete record;
  }
}

}  // namespace openhcoll::ompi::requests

using namespace openhcoll::ompi;

int on_request_start(void* owner) {
  auto& record = *static_cast<requests::Record*>(owner);
  if (!serving || openhcoll_restart(record.request) != OPENHCOLL_OK) return MPI_ERR_REQUEST;
  requests::watch(record);
  return MPI_SUCCESS;
}

void on_request_free(void* owner) {
  auto& record = *static_cast<requests::Record*>(owner);
  if (serving) openhcoll_request_free(record.request);
  record.hold = {};
  release_object(record.comm);
  const auto lock = lock_if_concurrent(requests::table.mutex);
  requests::table.spare.push_back(&record);
}
