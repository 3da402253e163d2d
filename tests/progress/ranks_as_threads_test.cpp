// A node's ranks as threads over one buffer, where ThreadSanitizer can see both ends of each ring.
// Payloads change in every round, so that stale bytes show on a processor that reorders.
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <latch>
#include <numeric>
#include <thread>

#include "algos/one_round.hpp"
#include "runtime/core/node_link.hpp"
#include "tests/support/random.hpp"

namespace openhcoll::testing {
namespace {

using Word = std::uint64_t;
using Words = std::vector<Word>;
using shm::SingleCopy;

constexpr int ranks = 3;

int rounds_or(int by_default) {
  const char* wanted = std::getenv("OPENHCOLL_TEST_CASES");
  return wanted != nullptr ? std::stoi(wanted) : by_default;
}

Bytes bytes_of(Words& words) { return std::as_writable_bytes(std::span(words)); }

void add_words(std::byte* out, const std::byte* left, const std::byte* right, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += sizeof(Word)) {
    std::array<Word, 2> operands{};
    std::memcpy(operands.data(), left + at, sizeof(Word));
    std::memcpy(operands.data() + 1, right + at, sizeof(Word));
    const Word total = operands[0] + operands[1];
    std::memcpy(out + at, &total, sizeof total);
  }
}
constexpr Reduction sum{.kernel = add_words, .element_bytes = sizeof(Word)};

/// What all ranks know about one round.
struct Round {
  int number;
  std::size_t words;

  Tag tag(unsigned operation = 0) const { return {operation, static_cast<Word>(number) << 32}; }

  /// The sum of the payloads of the ranks from `first` to `last`.
  Words total(int first, int last, int block = 0) const {
    Words totals(words);
    for (int rank = first; rank <= last; ++rank) {
      Random random((static_cast<Word>(number) * ranks + rank) * ranks + block);
      for (Word& word : totals) word += random.next();
    }
    return totals;
  }
  Words payload(int rank, int block = 0) const { return total(rank, rank, block); }

  /// Its peers would wait for a rank that only failed the test.
  void expect(const Words& got, const Words& wanted, const char* what) const {
    if (got == wanted) return;
    ADD_FAILURE() << "wrong " << what << " of " << words << " words in round " << number;
    std::abort();
  }
};

/// At the borders between a cell, a short slot and a long one.
Round short_round(int number) {
  constexpr std::array<std::size_t, 10> lengths{1, 1, 2, 5, 5, 6, 9, 256, 257, 512};
  return {number, lengths[Random(number).below(lengths.size())]};
}

struct Rank {
  Rank(int rank, Transports transports, Engine::Progress progress)
      : me(rank),
        processes(transports.peer_of_process),
        engine(std::move(transports), {.progress = progress,
                                       .drive_host = [] {},
                                       .fatal = [](const std::string&) { std::abort(); }}) {}

  /// Without the lock, as far as the readers have made room. A backlog closes the fast path.
  template <Family family>
  void run_fast(Tag tag, const Call& call) {
    using NodePort = BasicPort<NodeLink<true, false>>;
    engine.send_backlog();
    Schedule rest;
    NodePort port({engine, peers, group, tag, true}, group, rest);
    one_round::body_of<NodePort>(family)(port, call, {});
    if (rest.done()) return;
    Operation operation(engine, tag);
    Engine::Lock held = engine.lock();
    engine.run(operation, rest.run(operation), held);
  }

  Channel channel(Operation& operation) const { return {operation, group}; }

  int me;
  std::vector<int> processes;
  Engine engine;
  RankGroup group{processes, me};
  NodePeers peers{engine, group};
};

Call on_vectors(Words& input, Words& output, int root = 0) {
  return {.send = bytes_of(input).data(),
          .receive = bytes_of(output).data(),
          .bytes = bytes_of(output).size(),
          .reduction = &sum,
          .root = root};
}

/// Few, small slots, so that each is used again at once.
void run_node(const std::function<void(Rank&)>& work, const SingleCopy& single_copy = {},
              Engine::Progress progress = Engine::Progress::none) {
  struct alignas(4 * kib) Page {
    std::array<std::byte, 4 * kib> bytes;
  };
  const shm::RegionLayout regions(ranks, 3, 4 * kib);
  std::vector<Page> memory(regions.total_bytes() / sizeof(Page));
  const auto be_rank = [&](int me) {
    Transports transports{.node = std::make_unique<shm::Transport>(memory.front().bytes.data(),
                                                                   regions, me, single_copy),
                          .peer_of_process = std::vector<int>(ranks)};
    std::iota(transports.peer_of_process.begin(), transports.peer_of_process.end(), 0);
    Rank rank(me, std::move(transports), progress);
    work(rank);
    rank.engine.send_backlog();
  };
  std::array<std::jthread, ranks> threads;
  for (int me = 0; me < ranks; ++me) threads[me] = std::jthread(be_rank, me);
}

void fast_bcast(Rank& rank, const Round& round, int root) {
  Words buffer = rank.me == root ? round.payload(root) : Words(round.words);
  rank.run_fast<Family::bcast>(round.tag(), on_vectors(buffer, buffer, root));
  round.expect(buffer, round.payload(root), "bcast");
}

void fast_allreduce(Rank& rank, const Round& round) {
  Words own = round.payload(rank.me);
  Words result(round.words);
  rank.run_fast<Family::allreduce>(round.tag(1), on_vectors(own, result));
  round.expect(result, round.total(0, ranks - 1), "allreduce");
}

// A root sends for several laps of its rings with no message coming back. Then nothing but the
// consumer indices keeps it from overwriting what is being read.
TEST(RanksAsThreads, SmallBcastsAndAllreducesSeeNoStaleData) {
  constexpr int stretch = 4 * shm::ring_cells;
  const int rounds = rounds_or(12 * stretch);
  run_node([&](Rank& rank) {
    for (int first = 0; first < rounds; first += stretch) {
      const int end = std::min(first + stretch, rounds);
      const int root = first / stretch % ranks;
      for (int number = first; number < end; ++number) {
        fast_bcast(rank, short_round(number), root);
      }
      for (int number = first; number < end; ++number) fast_allreduce(rank, short_round(number));
    }
  });
}

void fast_reductions(Rank& rank, const Round& round, int root) {
  Words own = round.payload(rank.me);
  Words result(round.words);
  rank.run_fast<Family::reduce>(round.tag(), on_vectors(own, result, root));
  if (rank.me == root) round.expect(result, round.total(0, ranks - 1), "reduce");
  rank.run_fast<Family::scan>(round.tag(1), on_vectors(own, result));
  round.expect(result, round.total(0, rank.me), "scan");
}

void fast_alltoall(Rank& rank, const Round& round) {
  Words sent;
  Words expected;
  for (int peer = 0; peer < ranks; ++peer) {
    std::ranges::copy(round.payload(rank.me, peer), std::back_inserter(sent));
    std::ranges::copy(round.payload(peer, rank.me), std::back_inserter(expected));
  }
  Words received(sent.size());
  Call call = on_vectors(sent, received);
  call.send_blocks = call.receive_blocks = Blocks::equal(round.words * sizeof(Word));
  rank.run_fast<Family::alltoall>(round.tag(2), call);
  round.expect(received, expected, "alltoall");
}

TEST(RanksAsThreads, FastCallsOfEachPatternFollowEachOther) {
  run_node([](Rank& rank) {
    for (int number = 0; number < 500; ++number) {
      fast_reductions(rank, short_round(number), number % ranks);
      fast_alltoall(rank, short_round(number));
      if (number % 7 == 0) rank.run_fast<Family::barrier>(Round{number}.tag(3), {});
    }
  });
}

/// A multicast from each rank, which the others add up.
Task sum_of_multicasts(Channel channel, Round round) {
  Words own = round.payload(channel.rank());
  Words total = own;
  Pending sending = channel.send_to_all_others(bytes_of(own));
  for (int from = 0; from < ranks; ++from) {
    if (from == channel.rank()) continue;
    co_await channel.receive(from, bytes_of(total), {&sum, bytes_of(total).data()});
  }
  co_await sending;
  round.expect(total, round.total(0, ranks - 1), "sum of multicasts");
}

Task send_right(Channel channel, Round round) {
  Words own = round.payload(channel.rank(), 1);
  co_await channel.send((channel.rank() + 1) % ranks, bytes_of(own));
}

Task receive_from_left(Channel channel, Round round) {
  const int left = (channel.rank() + ranks - 1) % ranks;
  Words received(round.words);
  co_await channel.receive(left, bytes_of(received));
  round.expect(received, round.payload(left, 1), "message");
}

/// Each message to the right is overtaken by the multicasts. The first is long enough to congest
/// its reader.
void overtake_long_messages(Rank& rank) {
  for (int number = 0; number < 60; ++number) {
    Random random(number);
    const Round fast{number, 1 + random.below(std::size_t{2} << random.below(13))};
    const Round slow{number, number == 0 ? 160 * kib : 1 + random.below(8 * kib)};
    Operation sending(rank.engine, slow.tag());
    Operation overtaking(rank.engine, fast.tag(1));
    Operation receiving(rank.engine, slow.tag());
    Engine::Lock held = rank.engine.lock();
    rank.engine.start(sending, send_right(rank.channel(sending), slow),
                      {slow.words * sizeof(Word)});
    rank.engine.run(overtaking, sum_of_multicasts(rank.channel(overtaking), fast), held);
    rank.engine.run(receiving, receive_from_left(rank.channel(receiving), slow), held);
    rank.engine.wait(sending, held);
  }
}

// Rank 0 makes no call while its reader catches up, so its progress thread sends the backlog.
TEST(RanksAsThreads, ABacklogIsSentWithoutItsRank) {
  std::latch all_sent(1);
  std::latch all_received(1);
  run_node([&](Rank& rank) {
    if (rank.me == 1) all_sent.wait();
    for (int number = 0; number < 500 && rank.me < 2; ++number) {
      const Round round = short_round(number);
      Operation operation(rank.engine, round.tag());
      Engine::Lock held = rank.engine.lock();
      rank.engine.run(
          operation,
          (rank.me == 0 ? send_right : receive_from_left)(rank.channel(operation), round), held);
    }
    if (rank.me == 0) {
      EXPECT_TRUE(rank.engine.has_backlog());
      all_sent.count_down();
      all_received.wait();
    }
    if (rank.me == 1) all_received.count_down();
  });
}

TEST(RanksAsThreads, LongMessagesInPiecesAreOvertaken) { run_node(overtake_long_messages); }

TEST(RanksAsThreads, SoAreThoseThatTakeASingleCopyWhileProgressThreadsPoll) {
  run_node(overtake_long_messages, {8 * kib, std::vector(ranks, getpid())},
           Engine::Progress::dedicated);
}

}  // namespace
}  // namespace openhcoll::testing
