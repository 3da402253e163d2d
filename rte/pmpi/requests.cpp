#include "rte/pmpi/requests.hpp"

#include <array>
#include <unordered_map>
#include <utility>
#include <vector>

namespace openhcoll::pmpi::requests {
namespace {

struct Table {
  std::mutex mutex;
  std::unordered_map<MPI_Request, Record> records;
  std::vector<Record*> spare;
};

// Never destroyed: a program may call MPI from its exit handlers.
Table& table = *new Table;

void add_to_active_count(int change) {
  if (adapter.concurrent) {
    active_count += change;
  } else {
    active_count.store(active_count.load(std::memory_order_relaxed) + change,
                       std::memory_order_relaxed);
  }
}

Record& record_for(MPI_Request handle) {
  const auto lock = lock_if_concurrent(table.mutex);
  return table.records.try_emplace(handle, Record{handle}).first->second;
}

Record& take_spare() {
  auto lock = lock_if_concurrent(table.mutex);
  if (!table.spare.empty()) {
    Record& record = *table.spare.back();
    table.spare.pop_back();
    return record;
  }
  lock = {};
  MPI_Request handle = MPI_REQUEST_NULL;
  PMPI_Recv_init(nullptr, 0, MPI_BYTE, 0, 0, adapter.self, &handle);
  return record_for(handle);
}

/// Open MPI 5's Fortran bindings write into the request of a persistent collective as if it were
/// one of that MPI's own. So there it is one, which is never started and never used again.
Record* make_collective_of_the_host() {
#ifdef OPEN_MPI
  using Init = int(const void*, int, MPI_Datatype, void*, int, MPI_Datatype, MPI_Comm, MPI_Info,
                   MPI_Request*);
  static auto* const allgather_init = reinterpret_cast<Init*>(adapter.find("PMPI_Allgather_init"));
  if (allgather_init == nullptr) return nullptr;
  static std::array<char, 2> bytes;  // with nothing to copy, it would make a smaller request
  static std::mutex one_collective_at_a_time;
  const auto lock = lock_if_concurrent(one_collective_at_a_time);
  MPI_Request handle = MPI_REQUEST_NULL;
  allgather_init(&bytes[0], 1, MPI_BYTE, &bytes[1], 1, MPI_BYTE, adapter.self, MPI_INFO_NULL,
                 &handle);
  Record& record = record_for(handle);
  record.reusable = false;
  return &record;
#else
  return nullptr;
#endif
}

}  // namespace

MPI_Request add(openhcoll_request* request, MPI_Comm comm, bool persistent, Hold hold) {
  Record* special = persistent ? make_collective_of_the_host() : nullptr;
  Record& record = special != nullptr ? *special : take_spare();
  const auto lock = lock_if_concurrent(table.mutex);
  record.request = request;
  record.comm = comm;
  record.persistent = persistent;
  record.hold = std::move(hold);
  if (!persistent) activate(record);
  return record.handle;
}

Record* find(MPI_Request handle) {
  const auto lock = lock_if_concurrent(table.mutex);
  if (table.spare.size() == table.records.size()) return nullptr;
  const auto entry = table.records.find(handle);
  return entry != table.records.end() && entry->second.request != nullptr ? &entry->second
                                                                          : nullptr;
}

MPI_Comm comm_of(const Record& record) {
  const auto lock = lock_if_concurrent(table.mutex);
  return record.comm;
}

void activate(Record& record) {
  record.active = true;
  add_to_active_count(1);
}

void complete(Record& record, MPI_Request& handle) {
  record.active = false;
  add_to_active_count(-1);
  if (!record.persistent) free(record, handle);
}

void free(Record& record, MPI_Request& handle) {
  openhcoll_request_free(std::exchange(record.request, nullptr));
  if (std::exchange(record.active, false)) add_to_active_count(-1);
  record.hold = {};
  handle = MPI_REQUEST_NULL;
  auto lock = lock_if_concurrent(table.mutex);
  if (record.reusable) return table.spare.push_back(&record);
  MPI_Request hosts = record.handle;
  table.records.erase(hosts);
  lock = {};
  PMPI_Request_free(&hosts);
}

void forget(MPI_Comm comm) {
  const auto lock = lock_if_concurrent(table.mutex);
  if (table.spare.size() == table.records.size()) return;
  for (auto& [handle, record] : table.records) {
    if (record.comm == comm) record.comm = MPI_COMM_WORLD;
  }
}

/// A request that the program never completed is abandoned: its peers may never join it.
void stop() {
  std::unordered_map<MPI_Request, Record> records = std::exchange(table.records, {});
  table.spare.clear();
  active_count = 0;
  for (auto& [handle, record] : records) {
    if (record.request != nullptr && openhcoll_peek(record.request) != OPENHCOLL_IN_PROGRESS) {
      openhcoll_request_free(record.request);
    }
    PMPI_Request_free(&record.handle);
  }
}

}  // namespace openhcoll::pmpi::requests
