#pragma once

#include <atomic>
#include <coroutine>
#include <utility>

#include "base/immovable.hpp"
#include "base/queue.hpp"
#include "progress/task.hpp"
#include "progress/transfer.hpp"

namespace openhcoll {

class Operation;

/// Counts transfers in flight. `co_await` it to wait for all of them, as its owner must before
/// destroying it. It can be used again afterwards.
class [[nodiscard]] Pending : Immovable {
 public:
  explicit Pending(Operation& operation) : operation_(&operation) {}

  /// Lets a function return transfers that it has already posted.
  template <typename Post>
  Pending(Operation& operation, Post post) : operation_(&operation) {
    post(*this);
  }

  struct Awaiter {
    Pending* pending;
    int limit;

    bool await_ready() const { return pending->in_flight_ <= limit; }
    void await_suspend(std::coroutine_handle<> waiter) const {
      pending->waiter_ = waiter;
      pending->wake_at_ = limit;
    }
    static void await_resume() {}
  };

  Awaiter operator co_await() { return {this, 0}; }

  /// Waits until at most `limit` are in flight. They complete in any order.
  Awaiter at_most(int limit) { return {this, limit}; }

  Operation& operation() const { return *operation_; }
  int in_flight() const { return in_flight_; }

  Pending* next = nullptr;  // for the operation's queue

 private:
  friend class Operation;

  Operation* operation_;
  int in_flight_ = 0;
  int wake_at_ = -1;
  std::coroutine_handle<> waiter_;
};

/// A point-to-point layer that forwards an operation's transfers, and is told when each ends.
class Observer : public PointToPoint {
 public:
  virtual void on_retired(const Transfer& transfer) = 0;
  /// A thread of the host's has found the operation unfinished. It does not hold the engine's lock.
  virtual void on_idle() = 0;

 protected:
  ~Observer() = default;
};

class TaskSource {
 public:
  virtual Task make_task(Operation& operation) const = 0;

 protected:
  ~TaskSource() = default;
};

/// One rank's part in one collective: a task, and what it has to do next.
///
/// The point-to-point layer may complete transfers at any time, but the task runs only in
/// `advance`. So its caller decides on which thread the task runs, and no task runs inside a
/// transport's callback.
class Operation : Immovable {
 public:
  Operation(PointToPoint& point_to_point, Tag tag) : point_to_point_(&point_to_point), tag_(tag) {}

  /// Runs `task` until it first waits. A finished operation can be started again.
  void start(Task task);
  /// The same, but leaves the first step to `advance`.
  void schedule(Task task);
  /// The same for a task that may be cancelled, and so is made only at that step.
  void schedule(const TaskSource& source);

  /// Keeps a scheduled task from beginning, unless it has. The caller then does the task's work in
  /// another way, and declares it done.
  bool cancel() { return std::exchange(unbegun_, false); }
  void declare_done() { done_.store(true, std::memory_order_release); }

  /// Runs whatever has become ready, and says whether there was anything. It does nothing while
  /// the task is in the middle of a step, which a host's op can interrupt.
  bool advance() {
    return (unbegun_ || !ready_.empty() || !to_combine_.empty()) && !running_ && run_ready();
  }

  /// Any thread may ask, without the engine's lock.
  bool done() const { return done_.load(std::memory_order_acquire); }
  bool truncated() const { return truncated_; }

  /// Before the first start.
  void pass_through(Observer& observer) { point_to_point_ = observer_ = &observer; }
  void note_idle() const {
    if (observer_ != nullptr) [[unlikely]]
      observer_->on_idle();
  }

  PointToPoint& point_to_point() const { return *point_to_point_; }
  Tag tag() const { return tag_; }

  // For channels and transfers.
  Transfer& new_transfer(Pending& pending, unsigned stream, int process, Bytes data) {
    ++pending.in_flight_;
    return *new Transfer(pending, tag_.of_stream(stream), process, data);
  }
  void take_completed(Transfer& transfer);
  /// Counts it as completed, but leaves it alive.
  void release(const Transfer& transfer);
  void ask_to_run();
  void note_truncation() { truncated_ = true; }
  void forget_truncation() { truncated_ = false; }

  // For the engine.
  Operation* next = nullptr;
  Queue<Operation, &Operation::next>* run_queue =
      nullptr;  // if set, it goes there whenever it can advance
  bool is_queued = false;
  void* watcher = nullptr;          // see Engine::watch
  bool runs_in_background = false;  // its caller has returned, and may not poll for a long time

 private:
  bool run_ready();

  PointToPoint* point_to_point_;
  Observer* observer_ = nullptr;
  Tag tag_;
  Task task_;
  const TaskSource* source_ = nullptr;
  Queue<Transfer> to_combine_;
  Queue<Pending> ready_;
  bool truncated_ = false;
  bool unbegun_ = false;
  bool running_ = false;
  std::atomic<bool> done_{true};
};

}  // namespace openhcoll
