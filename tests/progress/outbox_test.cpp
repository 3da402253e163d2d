// Which slots an outbox uses when they rotate or migrate.
#include "progress/transport/shm/outbox.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cstddef>
#include <set>
#include <vector>

#include "tests/progress/shm_node.hpp"

namespace openhcoll::testing {
namespace {

class RotatingSlots : public ::testing::Test {
 protected:
  static constexpr std::size_t slots = 12;
  static constexpr std::size_t preferred = 4;
  static constexpr std::size_t slot_bytes = 8 * kib;

  RotatingSlots() { outbox_.rotate_long_slots(preferred * slot_bytes); }

  void send(std::size_t pieces) {
    const std::vector<std::byte> message(pieces * slot_bytes);
    for (std::size_t from = 0; from < message.size(); from += slot_bytes) {
      ASSERT_EQ(outbox_.post_piece(std::array{1}, {}, message, from), slot_bytes);
    }
  }

  void read_all() {
    while (const shm::Cell* cell = reader_.peek()) {
      used_.insert(cell->contents(layout_.region(memory(), 0)));
      reader_.consume();
    }
  }

  std::size_t slots_used_by_messages_of(std::size_t pieces) {
    used_.clear();
    for (std::size_t message = 0; message < 3 * slots; ++message) {
      send(pieces);
      read_all();
    }
    return used_.size();
  }

 private:
  std::byte* memory() { return reinterpret_cast<std::byte*>(memory_.data()); }

  shm::RegionLayout layout_{2, slots, slot_bytes};
  std::vector<shm::ConsumerIndex> memory_{layout_.total_bytes() /
                                          sizeof(shm::ConsumerIndex)};  // so aligned
  shm::Outbox outbox_{memory(), layout_, 0};
  shm::RingReader reader_{layout_.link(memory(), 0, 1).cells,
                          layout_.link(memory(), 1, 0).consumer_index};
  std::set<const std::byte*> used_;
};

TEST_F(RotatingSlots, OnlyMessagesOfSeveralPiecesKeepToThePreferredOnes) {
  EXPECT_EQ(slots_used_by_messages_of(1), slots);
  EXPECT_EQ(slots_used_by_messages_of(3), preferred);
  EXPECT_EQ(slots_used_by_messages_of(1), slots);
}

TEST_F(RotatingSlots, AWriterThatRunsAheadGetsAllOfThem) {
  EXPECT_EQ(slots_used_by_messages_of(slots), slots);
}

class MigratingSlots : public ::testing::Test {
 protected:
  MigratingSlots() {
    for (const int rank : shm_node::Node::everyone) {
      for (const int peer : {0, 1, 2}) node_.outbox(rank).let_slots_migrate_to(peer);
    }
  }

  /// Where the first of `to` finds the message.
  const std::byte* pass(int from, const std::vector<int>& to) {
    node_.send(from, to, 1, shm_node::Buffer(100));
    const shm::Transport::Source& source = node_.transport(to[0]).source(from);
    const std::byte* slot = source.ring.peek()->contents(source.region);
    for (const int reader : to) node_.receive(reader, from, 1, 100);
    EXPECT_TRUE(node_.all_done());
    return slot;
  }

 private:
  shm_node::Node node_{{}, shm::RegionLayout(4, 24, 64 * kib).in_huge_pages(8 * mib)};
};

TEST_F(MigratingSlots, AReaderWritesItsNextMessageWhereItHasJustRead) {
  const std::byte* slot = pass(0, {1});
  EXPECT_EQ(pass(1, {2}), slot);
  EXPECT_EQ(pass(2, {0}), slot);
}

TEST_F(MigratingSlots, NoneGoesToSeveralReadersOrToAFarOne) {
  const std::byte* slot = pass(0, {1});
  EXPECT_NE(pass(1, {0, 2}), slot);
  EXPECT_NE(pass(1, {3}), slot);
  EXPECT_EQ(pass(1, {0}), slot);
}

TEST_F(MigratingSlots, AWriterThatHasGivenAllAwayUsesItsOwn) {
  for (int message = 0; message < 100; ++message) pass(0, {1});
  const std::byte* own = pass(0, {1});
  EXPECT_NE(pass(1, {0}), own);
}

}  // namespace
}  // namespace openhcoll::testing
