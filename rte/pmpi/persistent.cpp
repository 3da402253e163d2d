#include "rte/pmpi/persistent.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "rte/mpi/declined_requests.hpp"
#include "rte/pmpi/communicators.hpp"

namespace openhcoll::pmpi::persistent {
namespace {

using requests::Record;

struct Entry {
  Record* record;
  bool active = false;  // in MPI's sense: until a Wait or Test has completed it
};

/// Our persistent requests, by handle. A counting filter rejects most of the host's own requests
/// without a lock or a look-up.
class Table {
 public:
  void add(MPI_Request handle, Record& record) {
    const auto lock = lock_if_concurrent(mutex_);
    entries_.emplace(handle, Entry{&record});
    ++count_for(handle);
  }

  Entry* find(MPI_Request handle) {
    if (count_for(handle).load(std::memory_order_relaxed) == 0) return nullptr;
    const auto lock = lock_if_concurrent(mutex_);
    const auto found = entries_.find(handle);
    return found != entries_.end() ? &found->second : nullptr;
  }

  void remove(MPI_Request handle) {
    const auto lock = lock_if_concurrent(mutex_);
    entries_.erase(handle);
    --count_for(handle);
  }

  /// MPI_REQUEST_NULL if there is none.
  MPI_Request take_spare() {
    const auto lock = lock_if_concurrent(mutex_);
    if (spares_.empty()) return MPI_REQUEST_NULL;
    const MPI_Request handle = spares_.back();
    spares_.pop_back();
    return handle;
  }

  void keep_spare(MPI_Request handle) {
    const auto lock = lock_if_concurrent(mutex_);
    spares_.push_back(handle);
  }

  std::vector<MPI_Request> handles() const {
    std::vector<MPI_Request> all;
    all.reserve(entries_.size());
    for (const auto& [handle, entry] : entries_) all.push_back(handle);
    return all;
  }

 private:
  std::atomic<int>& count_for(MPI_Request handle) {
    return counts_[(number_of(handle) * 0x9e3779b97f4a7c15) >> 54];
  }

  std::mutex mutex_;
  std::unordered_map<MPI_Request, Entry> entries_;
  std::array<std::atomic<int>, 1024> counts_{};
  std::vector<MPI_Request> spares_;  // inactive requests that have stood for a single run
};
Table& table = *new Table;  // a program may call MPI from its exit handlers

struct {
  decltype(MPI_Start)* start;
  decltype(MPI_Startall)* start_all;
  decltype(MPI_Request_free)* free;
} host;

MPI_Request make_inactive_request() {
  MPI_Request handle = MPI_REQUEST_NULL;
#ifdef OPEN_MPI
  // Open MPI 5's Fortran bindings write into the request as if it were a collective of its own.
  using Init = int(const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm, MPI_Info,
                   MPI_Request*);
  static auto* const allgather_init = reinterpret_cast<Init*>(adapter.find("PMPI_Allgather_init"));
  if (allgather_init != nullptr) {
    static std::array<char, 2> bytes;  // with nothing to copy, it would make a smaller request
    static std::mutex one_collective_at_a_time;
    const auto lock = lock_if_concurrent(one_collective_at_a_time);
    allgather_init(&bytes[0], 1, MPI_BYTE, &bytes[1], 1, MPI_BYTE, adapter.self, MPI_INFO_NULL,
                   &handle);
    return handle;
  }
#endif
  PMPI_Recv_init(nullptr, 0, MPI_BYTE, 0, 0, adapter.self, &handle);
  return handle;
}

void set_active(Entry& entry, bool active) {
  entry.active = active;
  Substitution::active_count += active ? 1 : -1;
}

int start_one(MPI_Request* handle) {
  Entry* entry = handle != nullptr ? table.find(*handle) : nullptr;
  if (entry == nullptr) {
    const declined_requests::InUse in_use(OPENHCOLL_STARTING, 1, handle);
    return host.start(handle);
  }
  Record& record = *entry->record;
  const openhcoll_status outcome =
      entry->active ? OPENHCOLL_INVALID_ARGUMENT : core.restart(record.request);
  if (outcome != OPENHCOLL_OK)
    return error_code_for(outcome, communicators::handle_or_world(record.comm));
  set_active(*entry, true);
  requests::begin_run(record);
  return MPI_SUCCESS;
}

int start_all(int count, MPI_Request* handles) {
  const auto is_ours = [](MPI_Request handle) { return table.find(handle) != nullptr; };
  if (handles == nullptr || std::none_of(handles, handles + std::max(count, 0), is_ours)) {
    const declined_requests::InUse in_use(OPENHCOLL_STARTING, count, handles);
    return host.start_all(count, handles);
  }
  int error = MPI_SUCCESS;
  for (int i = 0; i < count && error == MPI_SUCCESS; ++i) error = start_one(handles + i);
  return error;
}

int request_free(MPI_Request* handle) {
  if (Entry* entry = handle != nullptr ? table.find(*handle) : nullptr) {
    Record& record = *entry->record;
    if (MPI_Request run = record.run; entry->active) {
      set_active(*entry, false);
      host.free(&run);
    }
    table.remove(*handle);
    requests::release(record);
  }
  declined_requests::forget(handle);
  return host.free(handle);
}

}  // namespace

void start() {
  intercept("MPI_Start", start_one, host.start);
  intercept("MPI_Startall", start_all, host.start_all);
  intercept("MPI_Request_free", request_free, host.free);
}

void stop() {
  for (MPI_Request handle : table.handles()) {
    if (!table.find(handle)->active) request_free(&handle);
  }
  for (MPI_Request spare = table.take_spare(); spare != MPI_REQUEST_NULL;
       spare = table.take_spare())
    host.free(&spare);
}

MPI_Request add(Record& record) {
  record.persistent = true;
  const MPI_Request handle = make_inactive_request();
  table.add(handle, record);
  return handle;
}

MPI_Request add_single_run(Record& record) {
  MPI_Request handle = table.take_spare();
  if (handle == MPI_REQUEST_NULL) handle = make_inactive_request();
  table.add(handle, record);
  set_active(*table.find(handle), true);
  requests::begin_run(record);
  return handle;
}

void Substitution::substitute(int count, MPI_Request* handles) {
  for (MPI_Request* position = handles; position < handles + count; ++position) {
    const Entry* entry = table.find(*position);
    if (entry == nullptr || !entry->active) continue;
    substituted_.emplace_back(position, std::exchange(*position, entry->record->run));
  }
}

void Substitution::restore() {
  for (const auto& [position, handle] : substituted_) {
    if (std::exchange(*position, handle) != MPI_REQUEST_NULL) continue;
    Entry& entry = *table.find(handle);
    Record& record = *entry.record;
    set_active(entry, false);
    if (record.persistent) continue;
    *position = MPI_REQUEST_NULL;
    table.remove(handle);
    table.keep_spare(handle);
    requests::release(record);
  }
}

}  // namespace openhcoll::pmpi::persistent
