// The shared-memory transport under seeded random traffic.
#include <gtest/gtest.h>

#include "tests/progress/shm_node.hpp"

namespace openhcoll::testing::shm_node {
namespace {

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
    node.outbox(rank).force_streaming(rank % 2 == 0);
    if (rank < 2) node.outbox(rank).rotate_long_slots(rank * 16 * kib);
  }
  check_random_traffic(5, std::move(node));
}

TEST(SharedMemory, RandomTrafficThroughMigratingSlots) {
  const auto layout = shm::RegionLayout(Node::ranks, 62, 28 * kib).in_huge_pages(8 * mib);
  ASSERT_GT(layout.migrating_slots().count, 2);
  Node node({}, layout);
  for (const int rank : Node::everyone) {
    for (const int peer : {0, 1, 2}) node.outbox(rank).let_slots_migrate_to(peer);
  }
  check_random_traffic(11, std::move(node), 2000, 17);
}

TEST(SharedMemory, RandomTrafficThroughTheSmallestRegions) {
  shm::RegionLayout layout(Node::ranks, 32, 32 * kib);
  while (const auto smaller = layout.shrunk_to(layout.region_bytes() - 1)) layout = *smaller;
  EXPECT_LT(layout.reserve_bytes(), 2 * kib);
  check_random_traffic(4, Node({}, layout));
}

}  // namespace
}  // namespace openhcoll::testing::shm_node
