// A node's ranks over one heap buffer, polled in turn by one thread.
#pragma once

#include <unistd.h>

#include <deque>

#include "progress/channel.hpp"
#include "progress/transport/shm/remote_memory.hpp"
#include "progress/transport/shm/transport.hpp"
#include "tests/support/random.hpp"

namespace openhcoll::testing::shm_node {

using Buffer = std::vector<std::byte>;
using shm::SingleCopy;

inline constexpr pid_t no_such_process = std::numeric_limits<pid_t>::max();

inline Buffer noise(std::size_t bytes, std::uint64_t seed) {
  Random random(seed);
  Buffer buffer(bytes);
  for (std::byte& value : buffer) value = static_cast<std::byte>(random.next());
  return buffer;
}

struct Port final : PointToPoint {
  Port(std::byte* memory, const shm::RegionLayout& layout, int me, const SingleCopy& single_copy)
      : transport(memory, layout, me, single_copy) {}

  void send(Transfer& transfer) override { transport.send(transfer); }
  void receive(Transfer& transfer) override { transport.receive(transfer); }
  bool can_multicast_to(int /*process*/) const override { return true; }

  shm::Transport transport;
};

/// One send or receive, with its buffer.
struct Message {
  Message(Port& port, std::uint64_t tag, Buffer bytes)
      : operation(port, {0, tag}), pending(operation), data(std::move(bytes)) {}

  bool done() {
    operation.advance();
    return pending.at_most(0).await_ready();
  }

  Operation operation;
  Pending pending;
  Buffer data;
};

/// Four ranks with few, small slots.
class Node {
 public:
  static constexpr int ranks = 4;
  static constexpr std::array<int, ranks> everyone{0, 1, 2, 3};

  explicit Node(const SingleCopy& single_copy = {},
                const shm::RegionLayout& layout = {ranks, 3, 4 * kib},
                std::uint32_t cells_so_far = 0)
      : layout_(layout), memory_(layout_.total_bytes() / sizeof(Page)) {
    auto* memory = reinterpret_cast<std::byte*>(memory_.data());
    for (const int rank : everyone) {
      for (const int peer : everyone)
        layout_.link(memory, rank, peer).consumer_index.consumed = cells_so_far;
    }
    for (const int rank : everyone) ports_.emplace_back(memory, layout_, rank, single_copy);
  }

  Message& send(int from, const std::vector<int>& to, std::uint64_t tag, Buffer data) {
    Message& message = messages_.emplace_back(ports_[from], tag, std::move(data));
    Channel(message.operation, everyone, from).multicast(message.pending, to, message.data);
    return message;
  }

  Message& push(int from, int to, std::uint64_t tag, Buffer data, bool leaves = false) {
    Message& message = messages_.emplace_back(ports_[from], tag, std::move(data));
    message.operation.runs_in_background = leaves;
    Channel(message.operation, everyone, from).push(message.pending, to, message.data);
    return message;
  }

  Message& receive(int at, int from, std::uint64_t tag, std::size_t bytes, Combine combine = {}) {
    Message& message = messages_.emplace_back(ports_[at], tag, Buffer(bytes));
    Channel(message.operation, everyone, at).receive(message.pending, from, message.data, combine);
    return message;
  }

  shm::Transport& transport(int rank) { return ports_[rank].transport; }
  shm::Outbox& outbox(int rank) { return ports_[rank].transport.outbox(); }
  shm::Sender& sender(int rank) { return ports_[rank].transport.sender(); }
  bool poll(int rank) { return ports_[rank].transport.poll(); }

  /// Until nothing moves.
  void settle(const std::vector<int>& present = {0, 1, 2, 3}) {
    for (bool moved = true; moved;) {
      moved = false;
      for (const int rank : present) moved |= poll(rank);
    }
  }

  bool all_done() {
    settle();
    return std::ranges::all_of(messages_, &Message::done);
  }

  std::size_t unexpected_bytes(int at, int from) {
    return ports_[at].transport.source(from).unexpected_bytes;
  }

 private:
  struct alignas(4 * kib) Page {
    std::array<std::byte, 4 * kib> bytes;
  };

  shm::RegionLayout layout_;
  std::vector<Page> memory_;
  std::deque<Port> ports_;
  std::deque<Message> messages_;
};

inline SingleCopy single_copies_from(pid_t process) {
  return {8 * kib, std::vector(Node::ranks, process)};
}

/// The ranks are one process, so all of its memory can stand for their heaps.
inline SingleCopy with_shared_heaps() {
  const shm::MappedHeap all{4 * kib, std::size_t{1} << 52, reinterpret_cast<std::byte*>(4 * kib)};
  return {.heaps = std::vector(Node::ranks, all), .senders_help = true};
}

inline SingleCopy shared_through_kernel(pid_t process) {
  SingleCopy single_copy = single_copies_from(process);
  single_copy.is_shared = single_copy.senders_help = true;
  return single_copy;
}

inline bool can_read_through_kernel() {
  const std::uint64_t secret = 42;
  return shm::ReadProbe::of(secret).succeeds();
}

}  // namespace openhcoll::testing::shm_node
