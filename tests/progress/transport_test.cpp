// The shared-memory transport: order, slots, backlogs and pieces.
#include <gtest/gtest.h>

#include "kernels/reduce.hpp"
#include "tests/progress/shm_node.hpp"

namespace openhcoll::testing::shm_node {
namespace {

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
  EXPECT_FALSE(node.transport(1).try_receive_pieces(0, {0, 1}, rest, combine));
  EXPECT_EQ(rest.size(), result.size() - 12 * kib);
  const Message& received = node.receive(1, 0, 1, rest.size(), combine);
  ASSERT_TRUE(node.all_done());
  std::ranges::copy(received.data, rest.begin());
  Buffer expected(result.size());
  sum.apply(expected.data(), operand.data(), sent.data.data(), expected.size());
  EXPECT_TRUE(result == expected);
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
}  // namespace openhcoll::testing::shm_node
