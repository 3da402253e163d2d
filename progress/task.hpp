#pragma once

#include <coroutine>
#include <utility>

#include "base/pool.hpp"

namespace openhcoll {

/// A coroutine that is part of a collective. `co_await task` runs it to its end. To run it beside
/// the caller, `start()` it first and await it later; it must be awaited before it is destroyed.
///
/// A task runs after its caller's temporaries may be gone, so it takes small arguments by value.
class [[nodiscard]] Task {
 public:
  struct promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  struct ResumeCaller : std::suspend_always {
    static std::coroutine_handle<> await_suspend(Handle finished) noexcept {
      return finished.promise().caller;
    }
  };

  struct promise_type : Pooled {
    std::coroutine_handle<> caller = std::noop_coroutine();
    bool started = false;

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    static std::suspend_always initial_suspend() noexcept { return {}; }
    static ResumeCaller final_suspend() noexcept { return {}; }
    static void return_void() {}
    static void unhandled_exception() { throw; }
  };

  /// A task with nothing to do.
  Task() = default;
  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Task& operator=(Task&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Task() {
    if (handle_) handle_.destroy();
  }

  bool done() const { return !handle_ || handle_.done(); }

  /// Runs the task until it first has to wait.
  void start() const {
    if (handle_ && !std::exchange(handle_.promise().started, true)) handle_.resume();
  }

  struct Awaiter {
    const Task* task;

    // Starting here lets a task that never waits return like a function, without growing the stack.
    bool await_ready() const {
      task->start();
      return task->done();
    }
    void await_suspend(std::coroutine_handle<> caller) const {
      task->handle_.promise().caller = caller;
    }
    static void await_resume() {}
  };

  Awaiter operator co_await() const { return {this}; }

 private:
  explicit Task(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace openhcoll
