// The collectives with which the monitors exchange facts about a call. The ranks may disagree on
// every argument of that call, so these use one fixed tree, and a stream that no algorithm uses.
#pragma once

#include <vector>

#include "algos/patterns/trees.hpp"
#include "progress/channel.hpp"
#include "runtime/monitor/view.hpp"

namespace openhcoll {

template <typename T>
Bytes bytes_in(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

class ServiceCollective {
 public:
  ServiceCollective(Operation& operation, const GroupView& group)
      : channel_(operation, group.layout->processes(), group.layout->rank(), stream),
        tree_(group.patterns->get(knomial_tree, channel_.size(), channel_.rank(), 0, radix)) {}

  const Channel& channel() const { return channel_; }

  /// Reduces to rank 0's `value`, with `value.add(other)` in rank order.
  template <typename T>
  Task reduce(T& value) const {
    std::vector<T> below(tree_->children.size());
    Pending receives = channel_.batch();
    for (std::size_t i = 0; i < below.size(); ++i) {
      channel_.receive(receives, tree_->children[i], bytes_in(below[i]));
    }
    co_await receives;
    for (std::size_t i = below.size(); i-- > 0;) value.add(below[i]);
    if (tree_->parent != nobody) co_await channel_.send(tree_->parent, bytes_in(value));
  }

  /// Adds up the numbers of JSON objects, in rank 0's text.
  Task sum(std::string& json) const;

  /// Everyone gets rank 0's `value`.
  template <typename T>
  Task bcast(T& value) const {
    if (tree_->parent != nobody) co_await channel_.receive(tree_->parent, bytes_in(value));
    co_await channel_.multicast(tree_->children, bytes_in(value));
  }

 private:
  static constexpr unsigned stream = (1U << Tag::stream_bits) - 1;
  static constexpr int radix = 16;

  Channel channel_;
  std::shared_ptr<const Tree> tree_;
};

/// Runs `make_task(service)` to its end.
void run_service(Engine& engine, const GroupView& group, Tag tag, auto make_task) {
  Engine::Lock held = engine.lock();
  Operation operation(engine, tag);
  const ServiceCollective service(operation, group);
  engine.run(operation, make_task(service), held);
}

}  // namespace openhcoll
