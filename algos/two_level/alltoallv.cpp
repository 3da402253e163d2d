// Whether an alltoallv goes through the leaders. They save messages if most blocks are short and
// few are empty. But they handle every pair of ranks, and wait for every rank, even one without
// data. No rank can tell which holds for the others, so the earlier calls decide.
#include "algos/communicator_state.hpp"
#include "algos/one_round.hpp"
#include "algos/two_level/catalogue.hpp"
#include "algos/two_level/node_order.hpp"

namespace openhcoll::two_level {
namespace {

constexpr unsigned stream_of_votes = 4;

/// It is the same on all ranks.
struct Density {
  static constexpr int longest_interval = 64;

  bool is_dense = false;
  int interval = 1;
  int calls_before_vote = 1;

  /// Votes grow rarer, for a program whose calls are sparse or keep changing. The first call has
  /// none, because many are the only one of their history.
  bool is_time_to_vote() {
    if (calls_before_vote-- != 0) return false;
    calls_before_vote = interval = std::min(2 * interval, longest_interval);
    return true;
  }
};

/// Whether at least half of this rank's blocks for other nodes would be relayed.
bool gains_from_relay(const Layout& layout, const Call& call, std::size_t longest_relayed) {
  int lead = 0;
  for_each_remote_rank(layout, [&](int rank) {
    const std::size_t bytes = call.send_blocks[rank].bytes;
    lead += bytes != 0 && bytes <= longest_relayed ? 1 : -1;
  });
  return lead >= 0;
}

/// A vote goes only where a block goes, so it adds no wait. That is enough to agree: a rank that
/// does not hear from all others votes no, and tells every rank that does.
Task vote(Team team, const Call& call, bool gains, bool& is_dense) {
  RankGroup group = team.groups().everyone();
  group.stream = stream_of_votes;
  const Channel channel(team.everyone().operation(), group);
  const ScratchArray<bool> votes(channel.size());
  std::ranges::fill(votes.items(), false);
  bool& own = votes[channel.rank()] = gains;
  one_round::for_each_other(channel, [&](int peer) {
    own = own && !call.block_for(peer).empty() && !call.block_from(peer).empty();
  });

  Pending transfers = channel.batch();
  one_round::for_each_other(channel, [&](int peer) {
    if (!call.block_for(peer).empty())
      channel.send(transfers, peer, votes.bytes().subspan(channel.rank(), 1));
    if (!call.block_from(peer).empty())
      channel.receive(transfers, peer, votes.bytes().subspan(peer, 1));
  });
  co_await transfers;
  is_dense = std::ranges::all_of(votes.items(), std::identity());
}

}  // namespace

Task alltoallv(Team team, Call call, const Plan& plan) {
  Density of_one_call{.is_dense = true};
  Density& density = call.history != nullptr ? call.history->get<Density>() : of_one_call;
  const auto gains = [&] { return gains_from_relay(team.layout(), call, plan.segment); };
  if (density.is_dense) {
    density.is_dense = gains();
    co_await relayed_alltoallv(team, call, plan, density.is_dense);
    co_return;
  }
  const Task direct = as_task(team.everyone(), one_round::alltoall, call, {});
  direct.start();
  if (density.is_time_to_vote()) co_await vote(team, call, gains(), density.is_dense);
  co_await direct;
}

}  // namespace openhcoll::two_level
