// Messages that are read from the sender's own buffer, through the kernel or a shared heap.
#include <gtest/gtest.h>

#include "kernels/reduce.hpp"
#include "tests/progress/shm_node.hpp"

namespace openhcoll::testing::shm_node {
namespace {

TEST(SharedMemory, ASingleCopyIsReadWithoutTheSendersHelp) {
  if (!can_read_through_kernel()) GTEST_SKIP() << "process_vm_readv is forbidden";
  Node node(single_copies_from(getpid()));
  Message& sent = node.send(0, {1}, 1, noise(100'000, 1));
  Message& received = node.receive(1, 0, 1, 100'000);
  EXPECT_TRUE(received.done() && received.data == sent.data);
  EXPECT_FALSE(sent.done());
  EXPECT_TRUE(node.all_done());
}

TEST(SharedMemory, ALongSingleCopyIsReadOverSeveralPolls) {
  if (!can_read_through_kernel()) GTEST_SKIP() << "process_vm_readv is forbidden";
  Node node(single_copies_from(getpid()));
  const Message& sent = node.send(0, {1}, 7, noise(5 * mib, 1));
  Message& received = node.receive(1, 0, 7, 5 * mib);
  int polls = 0;
  for (; !received.done() && polls < 100; ++polls) node.poll(1);
  EXPECT_GE(polls, 4);
  EXPECT_TRUE(received.data == sent.data);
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
  if (!can_read_through_kernel()) GTEST_SKIP() << "process_vm_readv is forbidden";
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
  if (!can_read_through_kernel()) GTEST_SKIP() << "process_vm_readv is forbidden";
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

}  // namespace
}  // namespace openhcoll::testing::shm_node
