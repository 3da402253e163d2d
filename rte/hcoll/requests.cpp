#include "rte/hcoll/requests.hpp"

#include <atomic>
#include <mutex>
#include <vector>

#include "rte/hcoll/adapter.hpp"

namespace openhcoll::hcoll {
namespace {

struct Pending {
  openhcoll_request* ours;
  void* hosts;
};

std::mutex mutex;
std::vector<Pending>& pending = *new std::vector<Pending>;  // outlives exit handlers
std::atomic<bool> any_pending = false;

/// Frees the request if it has.
bool has_finished(openhcoll_request* request) {
  const openhcoll_status status = core.peek(request);
  if (status == OPENHCOLL_IN_PROGRESS) return false;
  give_up_if_failed(status);
  core.request_free(request);
  return true;
}

/// Empty if another thread is at it.
std::vector<void*> take_finished() {
  std::vector<void*> finished;
  const std::unique_lock held(mutex, std::try_to_lock);
  if (!held) return finished;
  core.progress(adapter.runtime);
  std::erase_if(pending, [&](const Pending& request) {
    if (!has_finished(request.ours)) return false;
    finished.push_back(request.hosts);
    return true;
  });
  any_pending = !pending.empty();
  return finished;
}

}  // namespace

void* host_request_for(openhcoll_request* started) {
  void* handle = rte.rte_get_coll_handle_fn();
  if (handle == nullptr) give_up("the host has no request left");
  if (started == nullptr || has_finished(started)) {
    rte.rte_coll_handle_complete_fn(handle);
  } else {
    const std::scoped_lock held(mutex);
    pending.push_back({started, handle});
    any_pending = true;
  }
  return handle;
}

bool has_pending_requests() { return any_pending; }

void give_up_if_failed(openhcoll_status outcome) {
  if (outcome == OPENHCOLL_MISMATCH) give_up("HCOLL_CHECK found that the ranks disagree");
  if (outcome != OPENHCOLL_TRUNCATED) return;
  give_up("a collective brought more data than the receive buffer holds; the ranks' counts differ");
}

}  // namespace openhcoll::hcoll

int hcoll_progress_fn(void) {
  using namespace openhcoll::hcoll;
  if (!has_pending_requests() || adapter.runtime == nullptr) return 0;
  // With no lock held, since a completion may start the next collective.
  const std::vector<void*> finished = take_finished();
  for (void* handle : finished) rte.rte_coll_handle_complete_fn(handle);
  return static_cast<int>(finished.size());
}
