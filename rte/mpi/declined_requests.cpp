#include "rte/mpi/declined_requests.hpp"

#include <unordered_map>

namespace openhcoll::mpi::declined_requests {

struct InUse::Watched {
  MPI_Request handle;
  bool is_persistent;
  std::unique_ptr<openhcoll_declined_request, decltype(core.declined_request_free)> request;
};

namespace {

using Watched = InUse::Watched;

struct Table {
  std::mutex mutex;
  std::unordered_map<MPI_Request, std::shared_ptr<Watched>> by_handle;
};
Table& table = *new Table;  // a program may call MPI from its exit handlers

decltype(PMPI_Request_get_status)* host_get_status;

bool is_complete_or_inactive(MPI_Request handle) {
  int flag = 0;
  MPI_Status status;
  return host_get_status(handle, &flag, &status) != MPI_SUCCESS || flag != 0;
}

/// Another thread may have been given the handle again by now.
void remove(const Watched& watched) {
  const auto lock = lock_if_concurrent(table.mutex);
  const auto entry = table.by_handle.find(watched.handle);
  if (entry != table.by_handle.end() && entry->second.get() == &watched)
    table.by_handle.erase(entry);
}

}  // namespace

void start() {
  find_in_host("PMPI_Request_get_status", host_get_status);
  are_watched = core.times_declined_calls(adapter.runtime) != 0;
}

void stop() {
  are_watched = were_any = false;
  table.by_handle.clear();
}

// The MPIs have one handle for all requests that are complete from the start. So an earlier request
// with this handle is over.
void add(const Communicator& comm, openhcoll_form form, const MPI_Request* handle) {
  Watched watched{handle != nullptr ? *handle : MPI_REQUEST_NULL,
                  form == OPENHCOLL_PERSISTENT,
                  {core.end_declined_start(comm.context), core.declined_request_free}};
  if (!watched.request || handle == nullptr) return;
  were_any = true;
  const auto lock = lock_if_concurrent(table.mutex);
  std::shared_ptr<Watched>& entry = table.by_handle[*handle];
  if (entry && entry.use_count() == 1) {
    core.declined_request_enter(entry->request.get(), OPENHCOLL_POLLING);
    core.declined_request_leave(entry->request.get(), 1, 1);
  }
  entry = std::make_shared<Watched>(std::move(watched));
}

void forget(const MPI_Request* handle) {
  if (!were_any || handle == nullptr) return;
  const auto lock = lock_if_concurrent(table.mutex);
  table.by_handle.erase(*handle);
}

void InUse::enter(int count, const MPI_Request* handles) {
  {
    const auto lock = lock_if_concurrent(table.mutex);
    if (table.by_handle.empty()) return;
    for (const MPI_Request* position = handles; position < handles + count; ++position) {
      if (*position == MPI_REQUEST_NULL) continue;
      ++requests_;
      const auto entry = table.by_handle.find(*position);
      // A handle that stands for several requests is in use by one call at a time.
      if (entry != table.by_handle.end() && entry->second.use_count() == 1)
        used_.push_back({position, entry->second});
    }
  }
  for (const auto& [position, watched] : used_) {
    // A handle that is complete may stand for another request, whose check must not be awaited.
    const bool waits = activity_ == OPENHCOLL_WAITING;
    const bool is_over = waits && is_complete_or_inactive(*position);
    core.declined_request_enter(watched->request.get(), is_over ? OPENHCOLL_POLLING : activity_);
    if (!waits || requests_ == 1) continue;
    // Or the timeout would blame this request for the wait for the others.
    while (!is_complete_or_inactive(*position)) continue;
    core.declined_request_leave(watched->request.get(), 1, requests_);
  }
}

void InUse::leave() {
  for (const auto& [position, watched] : used_) {
    const bool is_gone = *position == MPI_REQUEST_NULL;
    const bool may_be_unreported =
        activity_ == OPENHCOLL_POLLING && (watched->is_persistent || requests_ > 1);
    const bool is_complete = is_gone || activity_ == OPENHCOLL_WAITING ||
                             (may_be_unreported && is_complete_or_inactive(*position));
    core.declined_request_leave(watched->request.get(), is_complete ? 1 : 0, requests_);
    if (is_gone) remove(*watched);
  }
}

}  // namespace openhcoll::mpi::declined_requests
