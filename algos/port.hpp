// What the body of an algorithm is written against. One body serves every path, because a port
// takes each action at once if its link can, and from the first that it cannot, adds them all to a
// schedule. A port without a link only writes the schedule, and only it may be given views.
#pragma once

#include <functional>
#include <span>

#include "algos/patterns/blocks.hpp"
#include "algos/schedule.hpp"
#include "kernels/copy.hpp"
#include "progress/channel.hpp"

namespace openhcoll {

template <typename Link>
class BasicPort;
class EagerLink;
using Port = BasicPort<EagerLink>;

/// Whether the body writes a message's buffer before its next `wait`.
enum class Reuse : bool { no, yes };

/// The contract of Channel holds here too, with three more rules:
///  - A body touches data only through the port, since an action may be taken after it returns.
///    For the same reason its lambdas capture by value.
///  - It must not deadlock if each `post_receive` waits for its message. So a round sends first,
///    and receives multicasts in ascending rank order.
///  - There is a `wait` at the end of every body.
template <typename Link>
class BasicPort {
  using Action = Schedule::Action;

 public:
  /// `rest` has no actions left.
  BasicPort(Link link, const RankGroup& group, Schedule& rest)
      : link_(link), group_(&group), rest_(&rest), is_recording_(!link.is_open()) {}

  const RankGroup& group() const { return *group_; }
  int size() const { return link_.size_of(*group_); }
  int rank() const { return link_.rank_in(*group_); }
  Link& link() { return link_; }

  /// Like MPI_Isend.
  void send(int to, ConstBytes message, Reuse reuse = Reuse::no) {
    send_as(Action::send, to, message, reuse);
  }
  /// See Channel::push.
  void push(int to, ConstBytes message) { send_as(Action::push, to, message, Reuse::no); }

  /// A multicast to the `count` ranks after this one, round the ring.
  void send_to_next(int count, ConstBytes message, Reuse reuse = Reuse::no) {
    if (count == 0 || (!is_recording_ && link_.try_send_to_next(*group_, count, message))) return;
    const auto rank_at = [me = rank(), ranks = size()](int i) { return (me + 1 + i) % ranks; };
    multicast_to(count, rank_at, message, reuse);
  }
  void send_to_all_others(ConstBytes message) { send_to_next(size() - 1, message); }
  void multicast(std::span<const int> to, ConstBytes message) {
    if (to.size() == 1) return send(to[0], message);
    multicast_to(static_cast<int>(to.size()), [to](int i) { return to[i]; }, message, Reuse::no);
  }

  /// Like MPI_Recv: later actions may use the result.
  void receive(int from, Bytes into, Combine combine = {}) {
    receive_as(Action::receive, from, into, combine);
  }
  /// Like MPI_Irecv.
  void post_receive(int from, Bytes into, Combine combine = {}) {
    receive_as(Action::post_receive, from, into, combine);
  }

  /// A copy that is complete after the next `wait`. A long one does not hold up the messages.
  void post_copy(std::byte* to, ConstBytes from) {
    if (!is_recording_) return copy_memory(to, from);
    rest_->add(
        {.kind = Action::copy, .data = {to, from.size()}, .combine = {.operand = from.data()}});
  }
  void copy(std::byte* to, ConstBytes from) {
    if (!is_recording_) return copy_memory(to, from);
    if (to != from.data()) compute([=] { copy_bytes(to, from); });
  }
  /// out = left op right, as in ReduceKernel.
  void reduce(const Reduction& reduction, Bytes out, const std::byte* left,
              const std::byte* right) {
    compute([=, &reduction] { reduction.apply(out.data(), left, right, out.size()); });
  }
  /// Any other work on this rank's own memory.
  template <typename Code>
  void compute(Code code) {
    if (!is_recording_) return code();
    rest_->add(Action::compute, [code](Operation* /*unused*/) { return code(), Task(); });
  }

  /// Like MPI_Waitall, for every send, `post_receive` and `post_copy` so far.
  void wait() {
    if (is_recording_) rest_->add({.kind = Action::wait});
  }

  /// It lasts until the collective is over.
  Bytes scratch(std::size_t bytes) { return rest_->scratch(bytes); }
  template <typename T>
  std::span<T> scratch_array(std::size_t count) {
    return {reinterpret_cast<T*>(scratch(count * sizeof(T)).data()), count};
  }

  /// Runs the coroutine `make(channel)` to its end. It ends the fast path.
  template <typename Make>
  void run_task(const Make& make) {
    is_recording_ = true;
    rest_->add(Action::task, [group = *group_, make](Operation* operation) {
      return make(Channel(*operation, group));
    });
  }

  /// Runs `body(port)` among other ranks, and waits.
  void among(const RankGroup& group, auto body) {
    const RankGroup* const own = std::exchange(group_, &group);
    body(*this);
    wait();
    group_ = own;
  }

  /// Runs `body(port, part)` for each segment in turn, with scratch for one at a time.
  template <typename Body>
  void for_each_segment(std::size_t bytes, std::size_t wanted_bytes, std::size_t element_bytes,
                        const Body& body);

 private:
  void send_as(Action::Kind kind, int to, ConstBytes message, Reuse reuse) {
    if (!is_recording_ && link_.try_send(*group_, to, message)) [[likely]]
      return;
    is_recording_ = true;
    record(*rest_, *group_, kind, to, writable(message), {}, reuse);
  }

  void multicast_to(int count, auto rank_at, ConstBytes message, Reuse reuse) {
    if (count == 0) return;
    const std::span<int> processes = scratch_array<int>(count);
    for (int i = 0; i < count; ++i) processes[i] = group_->process_of(rank_at(i));
    const std::size_t sent = is_recording_ ? 0 : link_.try_multicast(*group_, processes, message);
    if (sent == processes.size()) return;
    is_recording_ = true;
    rest_->add({.kind = Action::send,
                .is_buffered = reuse == Reuse::yes,
                .stream = group_->stream,
                .multicast = processes.subspan(sent),
                .data = writable(message)});
  }

  /// A link that has taken a part of the message changes the last two to stand for the rest.
  void receive_as(Action::Kind kind, int from, Bytes into, Combine combine) {
    if (!is_recording_ && link_.try_receive(*group_, from, into, combine)) [[likely]]
      return;
    is_recording_ = true;
    record(*rest_, *group_, kind, from, into, combine, Reuse::no);
  }

  [[gnu::noinline]] static void record(Schedule& rest, const RankGroup& group, Action::Kind kind,
                                       int peer, Bytes data, Combine combine, Reuse reuse) {
    rest.add({.kind = kind,
              .is_buffered = reuse == Reuse::yes,
              .stream = group.stream,
              .peer = group.process_of(peer),
              .data = data,
              .combine = combine});
  }
  static Bytes writable(ConstBytes message) {
    return {const_cast<std::byte*>(message.data()), message.size()};
  }

  Link link_;
  const RankGroup* group_;
  Schedule* rest_;
  bool is_recording_;
};

/// Reaches any process, and never waits.
class EagerLink {
 public:
  static constexpr bool takes_one_segment_only = false;

  /// For a port that only writes a schedule.
  EagerLink() = default;
  EagerLink(EagerMessages& messages, Tag tag) : messages_(&messages), tag_(tag) {}

  bool is_open() const { return messages_ != nullptr; }
  static int size_of(const RankGroup& group) { return group.size(); }
  static int rank_in(const RankGroup& group) { return group.rank; }

  bool try_send(const RankGroup& group, int to, ConstBytes message) const {
    const int process = group.process_of(to);
    return try_multicast(group, {&process, 1}, message) != 0;
  }
  /// If false, the port goes on to `try_multicast`.
  bool try_send_to_next(const RankGroup& group, int count, ConstBytes message) const {
    return count == 1 &&
           try_send(group, group.rank + 1 == group.size() ? 0 : group.rank + 1, message);
  }
  /// Returns to how many of the processes it has sent.
  std::size_t try_multicast(const RankGroup& group, std::span<const int> processes,
                            ConstBytes message) const {
    return messages_->try_send(processes, tag_.of_stream(group.stream), message);
  }
  bool try_receive(const RankGroup& group, int from, Bytes& into, Combine& combine) const {
    return receive_eagerly(*messages_, group.process_of(from), tag_.of_stream(group.stream), into,
                           combine);
  }

 private:
  EagerMessages* messages_ = nullptr;
  Tag tag_;
};

/// `body(port)` as a task, for the scheduled path.
Task as_task(const Channel& channel, auto body) {
  Schedule schedule;
  Port port({}, channel.group(), schedule);
  body(port);
  return run_to_end(channel.operation(), std::move(schedule));
}

Task run_segments(Channel channel, Segments segments, std::function<void(Port&, Block)> body);

template <typename Link>
template <typename Body>
void BasicPort<Link>::for_each_segment(std::size_t bytes, std::size_t wanted_bytes,
                                       std::size_t element_bytes, const Body& body) {
  if constexpr (!Link::takes_one_segment_only) {
    if (const Segments segments(bytes, wanted_bytes, element_bytes); segments.count() > 1) {
      return run_task(
          [=](const Channel& channel) { return run_segments(channel, segments, body); });
    }
  }
  body(*this, Block{0, bytes});
}

}  // namespace openhcoll
