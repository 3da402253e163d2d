#pragma once

#include <array>
#include <memory>
#include <span>
#include <utility>

#include "base/pool.hpp"
#include "progress/operation.hpp"

namespace openhcoll {

/// The actions that one rank has yet to take in one collective, in order, with the scratch that
/// they use. A Port writes it. Each action is then taken at once by `try_next`, or posted as a
/// transfer by `run`. Both send the same messages, so a rank may change from the first to the
/// second at any action, whatever its peers do.
class Schedule {
 public:
  /// The code of a `compute` or a `task`.
  struct Callable : Pooled {
    virtual ~Callable() = default;
    virtual Task call(Operation* operation) const = 0;
  };

  /// As in Port, which has a function for each kind.
  struct Action {
    enum Kind : std::uint8_t { send, push, receive, post_receive, copy, compute, wait, task };

    Kind kind;
    bool is_buffered = false;  // of a send
    unsigned stream = 0;
    int peer = -1;                   // a process
    std::span<const int> multicast;  // in place of `peer`
    Bytes data;                      // a send only reads it
    Combine combine;                 // the source of a copy is its operand
    const Callable* code = nullptr;

    bool receives() const { return kind == receive || kind == post_receive; }
    std::span<const int> destinations() const {
      return multicast.empty() ? std::span(&peer, 1) : multicast;
    }
    /// What is left once it has sent to that many destinations, or received that many bytes.
    Action after(std::size_t taken) const {
      Action rest = *this;
      if (receives()) {
        rest.combine.skip(rest.data, taken);
      } else {
        rest.multicast = multicast.subspan(taken);
      }
      return rest;
    }
  };

  bool done() const { return !state_ || state_->next == state_->count; }
  /// Only if it is not done.
  const Action& next() const { return state_->actions[state_->next]; }

  /// False if the next action would have to wait, or needs a transfer.
  bool try_next(EagerMessages& messages, Tag tag);
  /// Takes actions for as long as that succeeds, and says whether it is done.
  bool advance(EagerMessages& messages, Tag tag) {
    while (!done() && try_next(messages, tag)) continue;
    return done();
  }
  /// Takes all that are left. The schedule outlives the task.
  Task run(Operation& operation) const;
  /// For the next run of a persistent collective.
  void rewind() {
    if (state_) state_->next = state_->taken = 0;
  }

  void add(const Action& action);
  /// `code(operation)` returns a task. For a `compute` the operation is null and the task empty.
  template <typename Code>
  void add(Action::Kind kind, Code code) {
    struct Stored final : Callable {
      explicit Stored(Code given) : code(std::move(given)) {}
      Task call(Operation* operation) const override { return code(operation); }
      Code code;
    };
    add(kind, std::unique_ptr<Callable>(new Stored(std::move(code))));
  }

  /// Uninitialised, and as long-lived as the schedule.
  Bytes scratch(std::size_t bytes);
  std::size_t scratch_bytes() const;

 private:
  struct State : Pooled {
    static constexpr std::size_t usual_actions = 4;

    alignas(
        Action) std::array<std::byte, usual_actions * sizeof(Action)> room;  // or else in scratch
    std::span<Action> actions{reinterpret_cast<Action*>(room.data()), usual_actions};
    std::size_t count = 0;
    std::size_t next = 0;
    std::size_t taken = 0;  // of the next action: destinations sent to, or bytes received
    PooledVector<Scratch> scratch;
    PooledVector<std::unique_ptr<Callable>> callables;
  };
  struct Deleter {
    void operator()(State* state) const;
  };

  friend Task run_to_end(Operation& operation, Schedule schedule);
  static Task run_actions(Operation& operation, const State& state, Schedule owned);

  State& state();
  void add(Action::Kind kind, std::unique_ptr<Callable> code);

  std::unique_ptr<State, Deleter> state_;  // most short calls never need one
};

/// Runs a schedule that nobody else keeps.
Task run_to_end(Operation& operation, Schedule schedule);

bool receive_for_host_op(EagerMessages& messages, int from, Tag tag, Bytes into,
                         const Combine& combine);

/// As EagerMessages::try_receive_pieces, for any op.
inline bool receive_eagerly(EagerMessages& messages, int from, Tag tag, Bytes& into,
                            Combine& combine) {
  return combine.has_host_op() ? receive_for_host_op(messages, from, tag, into, combine)
                               : messages.try_receive_pieces(from, tag, into, combine);
}

}  // namespace openhcoll
