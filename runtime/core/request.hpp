#pragma once

#include <atomic>
#include <memory>

#include "algos/schedule.hpp"
#include "runtime/core/group.hpp"

namespace openhcoll {

class Runtime;

/// A collective in the background, and its outcome. By itself it is a nonblocking
/// one that has begun on the fast path, without staging; see StagedRequest for the
/// others.
class Request : public Pooled, TaskSource, Immovable {
 public:
  /// `rest` is what the fast path has left. The caller holds the engine's lock.
  Request(Runtime& runtime, std::shared_ptr<Group> group, Tag tag, Schedule rest);
  virtual ~Request() = default;

  Runtime& runtime() const { return runtime_; }
  bool active() const { return active_.load(std::memory_order_acquire); }
  Form form() const { return form_; }

  // Several threads may ask for the outcome at once.
  openhcoll_status peek();
  openhcoll_status test();
  openhcoll_status wait();
  void watch(void* watcher);
  /// After the engine has reported it finished. Null if it will be reported again.
  void* conclude_for_watcher();

 protected:
  Request(Runtime& runtime, std::shared_ptr<Group> group, Tag tag, Form form);

  // Both need the lock.
  void activate();
  /// Leaves the rest of `schedule_` to the engine's polls, or to `wait`.
  void continue_in_background(bool calls_host);

  /// Puts the result in the user's buffer, on a thread of the host's and without the lock.
  virtual openhcoll_status conclude();

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes)
  Runtime& runtime_;
  std::shared_ptr<Group> group_;
  Schedule schedule_;  // of the fast path
  Operation operation_;
  openhcoll_status outcome_ = OPENHCOLL_OK;
  // NOLINTEND(misc-non-private-member-variables-in-classes)

 private:
  Task make_task(Operation& operation) const override { return schedule_.run(operation); }
  openhcoll_status conclude_if_done(Engine::Lock& held);

  void* watcher_ = nullptr;
  Form form_;
  std::atomic<bool> active_{false};  // until the result is in the buffer
  bool unclaimed_ = false;           // no thread has begun to put it there
  bool is_deferred_ = false;         // so a wait may take the schedule back to the fast path
};

}  // namespace openhcoll
