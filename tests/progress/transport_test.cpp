// The shared-memory transport: a node's ranks over one heap buffer, polled in turn by one thread.
#include "progress/transport/shm/transport.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <deque>

#include "kernels/reduce.hpp"
#include "progress/channel.hpp"
#include "progress/transport/shm/remote_memory.hpp"
#include "tests/support/random.hpp"

namespace openhcoll::testing {
namespace {

using Buffer = std::vector<std::byte>;
using shm::SingleCopy;

constexpr pid_t no_such_process = std::numeric_limits<pid_t>::max();

Buffer noise(std::size_t bytes, std::uint64_t seed) {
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

SingleCopy single_copies_from(pid_t process) {
  return {8 * kib, std::vector(Node::ranks, process)};
}

/// The ranks are one process, so all of its memory can stand for their heaps.
SingleCopy with_shared_heaps() {
  const shm::MappedHeap all{4 * kib, std::size_t{1} << 52, reinterpret_cast<std::byte*>(4 * kib)};
  return {.heaps = std::vector(Node::ranks, all), .senders_help = true};
}

SingleCopy shared_through_kernel(pid_t process) {
  SingleCopy single_copy = single_copies_from(process);
  single_copy.is_shared = single_copy.senders_help = true;
  return single_copy;
}

TEST(SharedMemory, MessagesOfOneTagKeepTheirOrder) {
  const std::array<std::size_t, 10> lengths{100'000, 0, 1, 40, 41, 2048, 2049, 4096, 4097, 8};
  Node node;
  for (const std::size_t bytes : lengths) node.send(0, {1}, 7, noise(bytes, bytes));
  for (const std::size_t bytes : lengths) {
    Message& received = node.receive(1, 0, 7, bytes);
    node.settle();
    ASSERT_TRUE(received.done());
    EXPECT_TRUE(received.data == noise(bytes, bytes)) << bytes;
  }
  EXPECT_TRUE(node.all_done());
}

TEST(SharedMemory, CountersAndTagsWrapAround) {
  for (std::uint32_t before_the_wrap = 65; before_the_wrap < 140; ++before_the_wrap) {
    Node node({}, {Node::ranks, 3, 4 * kib}, -before_the_wrap);
    const auto message = [](int i) { return noise(i % 3 == 0 ? 8 : i * 37 % 5000, i); };
    const auto tag = [](int i) { return Tag{0, -25'600ULL}.of_operation(i).low; };
    for (int i = 0; i < 200; ++i) node.send(0, {1, 2}, tag(i), message(i));
    std::vector<const Message*> received(400);
    for (int i = 0; i < 400; ++i) {
      received[i] = &node.receive(1 + i % 2, 0, tag(i / 2), message(i / 2).size());
    }
    ASSERT_TRUE(node.all_done()) << before_the_wrap;
    for (int i = 0; i < 400; ++i) ASSERT_TRUE(received[i]->data == message(i / 2)) << i;
  }
}

TEST(SharedMemory, AnotherTagOvertakes) {
  for (const SingleCopy& single_copy : {SingleCopy{}, single_copies_from(getpid())}) {
    Node node(single_copy);
    const Message& early = node.send(0, {1}, 1, noise(50'000, 1));
    const Message& late = node.send(0, {1}, 2, noise(300, 2));
    Message& late_one = node.receive(1, 0, 2, 300);
    node.settle();
    EXPECT_TRUE(late_one.done() && late_one.data == late.data);

    const Message& early_one = node.receive(1, 0, 1, 50'000);
    EXPECT_TRUE(node.all_done() && early_one.data == early.data);
    EXPECT_EQ(node.unexpected_bytes(1, 0), 0U);
  }
}

TEST(SharedMemory, AMulticastKeepsItsSlotUntilTheLastReaderIsDone) {
  Node node;
  const Message& sent = node.send(0, {1, 2, 3}, 1, noise(4000, 1));
  const Message& first = node.receive(1, 0, 1, 4000);
  const Message& second = node.receive(2, 0, 1, 4000);
  node.send(0, {1}, 2, noise(100'000, 2));  // goes through every free slot many times
  node.receive(1, 0, 2, 100'000);
  node.settle();
  const Message& last = node.receive(3, 0, 1, 4000);
  EXPECT_TRUE(node.all_done());
  EXPECT_TRUE(first.data == sent.data && second.data == sent.data && last.data == sent.data);
}

TEST(SharedMemory, APairMovesWhileAnAbsentReaderHoldsEverySlot) {
  Node node;
  const std::vector<std::size_t> for_absent(shm::ring_cells, 1000);  // fills the short slots
  for (const std::size_t bytes : for_absent) node.send(0, {3}, 1, noise(bytes, 1));
  Message& stuck = node.send(0, {2}, 1, noise(100'000, 2));  // fills the long ones

  for (const std::size_t bytes : {8, 1000, 50'001}) {
    Message& sent = node.send(0, {1}, 1, noise(bytes, 3));
    Message& received = node.receive(1, 0, 1, bytes);
    node.settle({0, 1});
    EXPECT_TRUE(sent.done() && received.done() && received.data == sent.data) << bytes;
  }
  EXPECT_FALSE(stuck.done());

  for (const std::size_t bytes : for_absent) {
    EXPECT_TRUE(node.receive(3, 0, 1, bytes).data == noise(bytes, 1));
  }
  const Message& freed = node.receive(2, 0, 1, 100'000);
  EXPECT_TRUE(node.all_done() && freed.data == stuck.data);
}

TEST(SharedMemory, ACongestedReaderGetsAnRtsFirstAndHoldsLittle) {
  constexpr int count = 400;
  constexpr std::size_t bytes = 10'000;
  Node node;
  Message& wanted = node.receive(1, 0, 2, 8);  // makes the rest unexpected messages
  for (int i = 0; i < count; ++i) node.send(0, {1}, 1, noise(bytes, i));
  node.settle();
  EXPECT_GT(node.unexpected_bytes(1, 0), 1 * mib);
  EXPECT_LT(node.unexpected_bytes(1, 0), 2 * mib);

  const Message& sent = node.send(0, {1}, 2, noise(8, 0));
  node.settle();
  EXPECT_TRUE(wanted.done() && wanted.data == sent.data);

  for (int i = 0; i < count; ++i) {
    Message& received = node.receive(1, 0, 1, bytes);
    node.settle();
    ASSERT_TRUE(received.done() && received.data == noise(bytes, i)) << i;
  }
  EXPECT_TRUE(node.all_done());
  EXPECT_EQ(node.unexpected_bytes(1, 0), 0U);
}

TEST(SharedMemory, ASingleCopyIsReadWithoutTheSendersHelp) {
  const std::uint64_t secret = 42;
  if (!shm::ReadProbe::of(secret).succeeds()) GTEST_SKIP() << "process_vm_readv is forbidden";
  Node node(single_copies_from(getpid()));
  Message& sent = node.send(0, {1}, 1, noise(100'000, 1));
  Message& received = node.receive(1, 0, 1, 100'000);
  EXPECT_TRUE(received.done() && received.data == sent.data);
  EXPECT_FALSE(sent.done());
  EXPECT_TRUE(node.all_done());
}

TEST(SharedMemory, ALongSingleCopyIsReadOverSeveralPolls) {
  const std::uint64_t secret = 42;
  if (!shm::ReadProbe::of(secret).succeeds()) GTEST_SKIP() << "process_vm_readv is forbidden";
  Node node(single_copies_from(getpid()));
  const Message& sent = node.send(0, {1}, 7, noise(5 * mib, 1));
  Message& received = node.receive(1, 0, 7, 5 * mib);
  int polls = 0;
  for (; !received.done() && polls < 100; ++polls) node.poll(1);
  EXPECT_GE(polls, 4);
  EXPECT_TRUE(received.data == sent.data);
  EXPECT_TRUE(node.all_done());
}

TEST(SharedMemory, ShortSendsToAnAbsentReaderCompleteUntilTheBacklogIsFull) {
  constexpr std::size_t bytes = 4 * kib;
  constexpr std::size_t sends = 2 * shm::Sender::most_backlog_bytes / bytes;
  for (const std::vector<int>& readers : {std::vector{1}, std::vector{1, 2}}) {
    Node node;
    node.sender(0).allow({.may_begin = [] { return true; }});
    std::size_t completed = 0;
    for (std::size_t i = 0; i < sends; ++i) {
      Message& sent = node.send(0, readers, i % 3, noise(bytes, i));
      node.settle({0});
      if (sent.done()) ++completed, sent.data.assign(bytes, std::byte{});
    }
    EXPECT_GT(completed, sends * 4 / 10);
    EXPECT_LE(completed, sends / 2);
    for (std::size_t i = 0; i < sends; ++i) {
      std::vector<const Message*> copies;
      copies.reserve(readers.size());
      for (const int reader : readers) copies.push_back(&node.receive(reader, 0, i % 3, bytes));
      node.settle();
      for (const Message* copy : copies) ASSERT_TRUE(copy->data == noise(bytes, i)) << i;
    }
    EXPECT_TRUE(node.all_done());
    EXPECT_FALSE(node.sender(0).has_backlog());
  }
}

TEST(SharedMemory, AnAbsentReaderDoesNotKeepShortMulticastsFromTheOthers) {
  constexpr std::size_t sends = 1000;
  constexpr std::size_t bytes = 100;
  Node node;
  node.sender(0).allow({.may_begin = [] { return true; }});
  for (std::size_t i = 0; i < sends; ++i) node.send(0, {1, 2, 3}, i % 2, noise(bytes, i));
  node.settle({0});
  for (const int reader : {2, 3, 1}) {
    for (std::size_t i = 0; i < sends; ++i) {
      Message& copy = node.receive(reader, 0, i % 2, bytes);
      node.settle({0, reader});
      ASSERT_TRUE(copy.done() && copy.data == noise(bytes, i)) << reader << ", " << i;
    }
  }
  EXPECT_TRUE(node.all_done());
}

TEST(SharedMemory, ASingleCopyThatTheKernelRefusesComesInPieces) {
  Node node(single_copies_from(no_such_process));
  const Message& sent = node.send(0, {1}, 1, noise(100'000, 1));
  Message& received = node.receive(1, 0, 1, 100'000);
  EXPECT_FALSE(received.done());
  EXPECT_TRUE(node.all_done() && received.data == sent.data);
}

TEST(SharedMemory, APushedMessageTakesNoSingleCopy) {
  Node node(single_copies_from(getpid()));
  Message& sent = node.push(0, 1, 1, noise(10'000, 1));
  EXPECT_TRUE(sent.done());
  EXPECT_TRUE(node.receive(1, 0, 1, 10'000).data == sent.data);
}

TEST(SharedMemory, ASenderWithNothingElseToDoCopiesHalfOfItsMessage) {
  const std::uint64_t secret = 42;
  if (!shm::ReadProbe::of(secret).succeeds()) GTEST_SKIP() << "process_vm_readv is forbidden";
  for (const SingleCopy& single_copy : {shared_through_kernel(getpid()), with_shared_heaps()}) {
    Node node(single_copy);
    const Message& sent = node.push(0, 1, 1, noise(128 * kib, 1));
    Message& received = node.receive(1, 0, 1, 128 * kib);
    node.settle({1});
    Buffer first_half = sent.data;
    std::fill(first_half.begin() + 64 * kib, first_half.end(), std::byte{});
    EXPECT_TRUE(!received.done() && received.data == first_half);
    node.settle({0});
    EXPECT_TRUE(received.data == sent.data);
    EXPECT_TRUE(node.all_done());
  }
}

TEST(SharedMemory, ASharedCopyComesInPiecesIfTheKernelRefusesEitherHalf) {
  for (const int unreachable : {0, 1}) {
    SingleCopy single_copy = shared_through_kernel(getpid());
    single_copy.processes[unreachable] = no_such_process;
    Node node(single_copy);
    const Message& sent = node.push(0, 1, 1, noise(100'000, 1));
    const Message& received = node.receive(1, 0, 1, 100'000);
    EXPECT_TRUE(node.all_done() && received.data == sent.data) << unreachable;
  }
}

TEST(SharedMemory, EachReaderOfAMulticastReadsTheSendersHeapByItself) {
  Node node(with_shared_heaps());
  Message& sent = node.send(0, {1, 2, 3}, 1, noise(100'000, 1));
  for (const int reader : {1, 2, 3}) {
    node.poll(0);
    EXPECT_FALSE(sent.done());
    Message& received = node.receive(reader, 0, 1, 100'000);
    EXPECT_TRUE(received.done() && received.data == sent.data);
  }
  EXPECT_TRUE(node.all_done());
}

TEST(SharedMemory, AMessageFromAHeapIsCutToItsReceive) {
  for (const std::size_t room : {0, 70'000, 200'000}) {
    Node node(with_shared_heaps());
    Buffer expected = node.push(0, 1, 1, noise(100'000, 1)).data;
    expected.resize(room);
    const Message& received = node.receive(1, 0, 1, room);
    EXPECT_TRUE(node.all_done() && received.data == expected);
    EXPECT_EQ(received.operation.truncated(), room < 100'000);
  }
}

TEST(SharedMemory, BothRanksCombineFromAHeapWithTheOperandsInOrder) {
  // Among random bits there are NaNs, with which the order shows.
  for (const Reduction* reduction :
       {&builtin_reductions[OPENHCOLL_FLOAT][OPENHCOLL_MAX],
        &builtin_reductions[OPENHCOLL_INT64_INT32][OPENHCOLL_MAXLOC]}) {
    for (const Side side : {Side::left, Side::right}) {
      const std::size_t bytes = 600'001 * reduction->element_bytes;
      const Buffer operand = noise(bytes, 1);
      const Combine combine{reduction, operand.data(), side};
      Node node(with_shared_heaps());
      const Message& sent = node.push(0, 1, 1, noise(bytes, 2));
      const Message& result = node.receive(1, 0, 1, bytes, combine);
      Buffer expected(bytes);
      combine.store(expected, sent.data.data());
      EXPECT_TRUE(node.all_done() && result.data == expected);
    }
  }
}

TEST(SharedMemory, AnEagerMessageOfSeveralPiecesIsPostedWholeOrNotAtAll) {
  Node node;
  const Buffer message = noise(12 * kib + 1, 1);
  const std::array to{1};
  EXPECT_FALSE(node.outbox(0).post_eager_pieces(to, {0, 1}, message));
  EXPECT_TRUE(node.outbox(0).has_consumed_all(1));
  ASSERT_TRUE(node.outbox(0).post_eager_pieces(to, {0, 1}, std::span(message).first(12 * kib)));
  const Message& received = node.receive(1, 0, 1, 12 * kib);
  EXPECT_TRUE(node.all_done() &&
              std::ranges::equal(received.data, std::span(message).first(12 * kib)));
}

TEST(SharedMemory, AnEagerReceiveThatStopsHalfwayGoesOnAsAReceiveForTheRest) {
  const Reduction& sum = builtin_reductions[OPENHCOLL_INT64][OPENHCOLL_SUM];
  const Buffer operand = noise(40'000, 1);
  Node node;
  const Message& sent = node.send(0, {1}, 1, noise(operand.size(), 2));
  Buffer result(operand.size());
  Bytes rest = result;
  Combine combine{&sum, operand.data()};
  EXPECT_FALSE(node.transport(1).try_receive_pieces(0, {0, 1}, rest, combine,
                                                    std::mem_fn(&shm::RingReader::peek)));
  EXPECT_EQ(rest.size(), result.size() - 12 * kib);
  const Message& received = node.receive(1, 0, 1, rest.size(), combine);
  ASSERT_TRUE(node.all_done());
  std::ranges::copy(received.data, rest.begin());
  Buffer expected(result.size());
  sum.apply(expected.data(), operand.data(), sent.data.data(), expected.size());
  EXPECT_TRUE(result == expected);
}

TEST(SharedMemory, SingleCopiesAreOnlyBetweenTheThresholdAndTheCeiling) {
  SingleCopy single_copy = single_copies_from(getpid());
  single_copy.ceiling = 10 * kib;
  for (const std::size_t bytes : {8 * kib - 1, 8 * kib, 10 * kib - 1, 10 * kib}) {
    Node node(single_copy);
    Message& sent = node.send(0, {1}, 1, noise(bytes, 1));
    const bool waits_for_its_reader = !sent.done();
    EXPECT_EQ(waits_for_its_reader, bytes >= 8 * kib && bytes < 10 * kib) << bytes;
    const Message& received = node.receive(1, 0, 1, bytes);
    EXPECT_TRUE(node.all_done() && received.data == sent.data);
  }
}

TEST(SharedMemory, AReceiverNeedsNoHelpFromASenderThatHasGoneOn) {
  const std::uint64_t secret = 42;
  if (!shm::ReadProbe::of(secret).succeeds()) GTEST_SKIP() << "process_vm_readv is forbidden";
  SingleCopy single_copy = single_copies_from(getpid());
  single_copy.longest_left_in_slots = 12 * kib;
  for (const std::size_t bytes : {12 * kib, 100 * kib}) {
    Node node(single_copy);
    const Message& sent = node.push(0, 1, 1, noise(bytes, 1), true);
    Message& received = node.receive(1, 0, 1, bytes);
    EXPECT_TRUE(received.done() && received.data == sent.data);
    EXPECT_TRUE(node.all_done());
  }
}

TEST(SharedMemory, ALongMessageIsTruncatedAndTheNextIsWhole) {
  for (const SingleCopy& single_copy : {SingleCopy{}, single_copies_from(getpid())}) {
    for (const std::size_t bytes : {8, 1000, 50'000}) {
      Node node(single_copy);
      const Message& too_long = node.send(0, {1}, 1, noise(bytes, 1));
      const Message& fitting = node.send(0, {1}, 1, noise(bytes, 2));
      const Message& cut = node.receive(1, 0, 1, bytes / 2);
      const Message& whole = node.receive(1, 0, 1, bytes);
      ASSERT_TRUE(node.all_done());
      EXPECT_TRUE(cut.operation.truncated());
      EXPECT_TRUE(std::ranges::equal(cut.data, std::span(too_long.data).first(bytes / 2)));
      EXPECT_TRUE(!whole.operation.truncated() && whole.data == fitting.data);
    }
  }
}

TEST(SharedMemory, CombinesElementsThatPiecesCutInTwo) {
  for (const Reduction* reduction : {&builtin_reductions[OPENHCOLL_INT16_INT32][OPENHCOLL_MINLOC],
                                     &builtin_reductions[OPENHCOLL_INT64_INT32][OPENHCOLL_MAXLOC],
                                     &builtin_reductions[OPENHCOLL_INT64][OPENHCOLL_SUM]}) {
    for (const std::size_t count : {1, 100, 5001}) {
      const std::size_t bytes = count * reduction->element_bytes;
      const Buffer operand = noise(bytes, 1);
      Node node(single_copies_from(getpid()));
      const Message& sent = node.send(0, {1}, 1, noise(bytes, 2));
      const Message& result = node.receive(1, 0, 1, bytes, {reduction, operand.data()});
      Buffer expected(bytes);
      reduction->apply(expected.data(), operand.data(), sent.data.data(), bytes);
      EXPECT_TRUE(node.all_done() && result.data == expected) << bytes;
    }
  }
}

/// Sends, late receives and polls in random order, over many laps of each ring.
void check_random_traffic(std::uint64_t seed, Node node, int steps = 4000, int length_bits = 15) {
  constexpr int tags = 2;
  Random random(seed);
  std::array<std::deque<const Message*>, Node::ranks * Node::ranks * tags> unreceived;
  std::vector<std::pair<const Message*, const Message*>> pairs;
  const auto receive_next = [&](int connection) {
    const Message* sent = unreceived[connection].front();
    unreceived[connection].pop_front();
    pairs.emplace_back(
        sent, &node.receive(connection / tags % Node::ranks, connection / tags / Node::ranks,
                            connection % tags, sent->data.size()));
  };

  for (int step = 0; step < steps; ++step) {
    const int from = random.below(Node::ranks);
    const int tag = random.below(tags);
    std::vector<int> to;
    for (const int rank : Node::everyone) {
      if (rank != from && random.below(2) == 0) to.push_back(rank);
    }
    Buffer data = noise(random.below(2 << random.below(length_bits)), step);
    const Message& sent = to.size() == 1 && step % 2 == 0
                              ? node.push(from, to[0], tag, std::move(data))
                              : node.send(from, to, tag, std::move(data));
    for (const int rank : to) unreceived[(from * Node::ranks + rank) * tags + tag].push_back(&sent);

    for (int tries = random.below(5); tries != 0; --tries) {
      const int connection = random.below(static_cast<int>(unreceived.size()));
      if (!unreceived[connection].empty()) receive_next(connection);
      node.poll(random.below(Node::ranks));
    }
  }
  for (int connection = 0; connection < std::ssize(unreceived); ++connection) {
    while (!unreceived[connection].empty()) receive_next(connection);
  }
  ASSERT_TRUE(node.all_done()) << "seed " << seed;
  for (const auto& [sent, received] : pairs) {
    ASSERT_TRUE(received->data == sent->data) << "seed " << seed;
  }
}

TEST(SharedMemory, RandomTraffic) {
  check_random_traffic(1, Node());
  check_random_traffic(2, Node(single_copies_from(getpid())));
  check_random_traffic(3, Node(single_copies_from(no_such_process)));
}

TEST(SharedMemory, RandomTrafficWithSharedCopies) {
  check_random_traffic(9, Node(shared_through_kernel(getpid())));
  check_random_traffic(10, Node(with_shared_heaps()), 600, 19);
}

TEST(SharedMemory, RandomTrafficThroughBacklogs) {
  for (const std::uint64_t seed : {6, 7, 8}) {
    Node node(seed == 6 ? single_copies_from(getpid()) : SingleCopy());
    for (const int rank : Node::everyone)
      node.sender(rank).allow({.may_begin = [] { return true; }});
    check_random_traffic(seed, std::move(node));
  }
}

TEST(SharedMemory, RandomTrafficThroughSlotsUsedInEveryWay) {
  Node node({}, {Node::ranks, 8, 8 * kib});
  for (const int rank : Node::everyone) {
    node.outbox(rank).slot_writer().force_streaming(rank % 2 == 0);
    if (rank < 2) node.outbox(rank).rotate_long_slots(rank * 16 * kib);
  }
  check_random_traffic(5, std::move(node));
}

TEST(SharedMemory, RandomTrafficThroughTheSmallestRegions) {
  shm::RegionLayout layout(Node::ranks, 32, 32 * kib);
  while (const auto smaller = layout.shrunk_to(layout.region_bytes() - 1)) layout = *smaller;
  EXPECT_LT(layout.reserve_bytes(), 2 * kib);
  check_random_traffic(4, Node({}, layout));
}

TEST(SharedMemory, RegionsShrinkToTheCapUpTo1700Ranks) {
  constexpr std::size_t cap = 7680 * kib;  // the rings' share of the default
  for (int ranks = 2; ranks <= 1700; ++ranks) {
    const shm::RegionLayout wanted(ranks, 32, 32 * kib);
    const shm::RegionLayout layout = wanted.shrunk_to(cap).value_or(wanted);
    ASSERT_LE(layout.region_bytes(), cap) << ranks;
    ASSERT_EQ(layout.region_bytes() == wanted.region_bytes(), wanted.region_bytes() <= cap);
    ASSERT_GE(layout.long_slots().capacity, 4 * kib) << ranks;
    ASSERT_EQ(layout.reserve_bytes() % cache_line, 0U) << ranks;
    ASSERT_EQ(layout.reserve_offset(ranks - 1) + layout.reserve_bytes(),
              layout.short_slots().offset);
  }
  EXPECT_FALSE(shm::RegionLayout(2000, 32, 32 * kib).shrunk_to(cap));
}

}  // namespace
}  // namespace openhcoll::testing
