#include "algos/schedule.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <tuple>

#include "kernels/copy.hpp"
#include "progress/channel.hpp"

namespace openhcoll {
namespace {

using Action = Schedule::Action;

/// Its ranks are the action's peers.
Channel channel_for(Operation& operation, const Action& action) {
  return {operation, action.destinations(), -1, action.stream};
}

/// `buffers` keeps the copy of a buffered message.
void post_send(const Channel& channel, Pending& batch, const Action& action,
               PooledVector<Scratch>& buffers) {
  Bytes message = action.data;
  if (action.is_buffered) {
    message = buffers.emplace_back(message.size()).bytes();
    copy_bytes(message.data(), action.data);
  }
  if (action.kind == Action::push) return channel.push(batch, 0, message);
  channel.send_to_all(batch, message);
}

}  // namespace

Task Schedule::run_actions(Operation& operation, const State& state, Schedule /*owned*/) {
  PooledVector<Scratch> buffers;
  Pending posted(operation);
  for (std::size_t i = state.next; i < state.count; ++i) {
    const Action action = state.actions[i].after(i == state.next ? state.taken : 0);
    const Channel channel = channel_for(operation, action);
    if (action.kind == Action::send || action.kind == Action::push) {
      post_send(channel, posted, action, buffers);
    } else if (action.kind == Action::receive) {
      co_await channel.receive(0, action.data, action.combine);
    } else if (action.kind == Action::post_receive) {
      channel.receive(posted, 0, action.data, action.combine);
    } else if (action.kind == Action::copy) {
      channel.copy(posted, action.data.data(), {action.combine.operand, action.data.size()});
    } else if (action.kind == Action::wait) {
      co_await posted;
    } else {
      co_await action.code->call(&operation);
    }
  }
  co_await posted;
}

// A user's op runs without the engine's lock, and so must not read the transport's memory.
bool receive_for_host_op(EagerMessages& messages, int from, Tag tag, Bytes into,
                         const Combine& combine) {
  const Scratch message(into.size());
  if (!messages.try_receive(from, tag, message.bytes(), {})) return false;
  combine.store(into, message.data());
  return true;
}

bool Schedule::try_next(EagerMessages& messages, Tag tag) {
  const Action& action = next();
  tag = tag.of_stream(action.stream);
  switch (action.kind) {
    case Action::send:
    case Action::push: {
      const std::span<const int> to = action.destinations();
      state_->taken += messages.try_send(to.subspan(state_->taken), tag, action.data);
      if (state_->taken != to.size()) return false;
      break;
    }
    case Action::receive:
    case Action::post_receive: {
      Bytes into = action.data;
      Combine combine = action.combine;
      combine.skip(into, state_->taken);
      if (receive_eagerly(messages, action.peer, tag, into, combine)) break;
      state_->taken = action.data.size() - into.size();
      return false;
    }
    case Action::copy:
      copy_bytes(action.data.data(), action.combine.operand, action.data.size());
      break;
    case Action::compute: std::ignore = action.code->call(nullptr); break;
    case Action::wait: break;
    case Action::task: return false;
  }
  ++state_->next;
  state_->taken = 0;
  return true;
}

Task Schedule::run(Operation& operation) const {
  return done() ? Task() : run_actions(operation, *state_, {});
}

Task run_to_end(Operation& operation, Schedule schedule) {
  if (schedule.done()) return {};
  const Schedule::State& state = *schedule.state_;
  return Schedule::run_actions(operation, state, std::move(schedule));
}

void Schedule::add(const Action& action) {
  State& own = state();
  if (own.count == own.actions.size()) [[unlikely]] {
    auto* more = reinterpret_cast<Action*>(scratch(2 * own.actions.size_bytes()).data());
    std::ranges::copy(own.actions, more);
    own.actions = {more, 2 * own.count};
  }
  own.actions[own.count++] = action;
}

void Schedule::add(Action::Kind kind, std::unique_ptr<Callable> code) {
  add({.kind = kind, .code = state().callables.emplace_back(std::move(code)).get()});
}

Bytes Schedule::scratch(std::size_t bytes) {
  return bytes != 0 ? state().scratch.emplace_back(bytes).bytes() : Bytes();
}

std::size_t Schedule::scratch_bytes() const {
  if (!state_) return 0;
  return std::transform_reduce(state_->scratch.begin(), state_->scratch.end(), std::size_t{0},
                               std::plus(), std::mem_fn(&Scratch::size));
}

Schedule::State& Schedule::state() {
  if (!state_) state_.reset(new State);
  return *state_;
}

void Schedule::Deleter::operator()(State* state) const { delete state; }

}  // namespace openhcoll
