// Each group gets the reduction of the other's input.
#include "algos/fold.hpp"
#include "algos/intercomm/intercomm.hpp"

namespace openhcoll::intercomm {
namespace {

/// With more, the ranks of a group share the arithmetic better among themselves.
constexpr std::size_t longest_combined_directly = 8 * kib;

/// Whether a group's ranks send their inputs across, and not their sum. Between nodes, that many
/// messages cost more than the steps that they save.
bool sends_inputs(int group_size, const Call& call) {
  return group_size == 1 ||
         (group_size <= most_ranks_served_directly && call.bytes <= longest_combined_directly &&
          !call.intercomm->has_fixed_order && !call.intercomm->spans_nodes);
}

/// What this rank has for the other group: its input, the group's sum on rank 0, or nothing.
ConstBytes contribution(Port& port, const Call& call) {
  const Intercomm& groups = *call.intercomm;
  if (sends_inputs(groups.local->size(), call)) return call.input();
  const Bytes sum = port.scratch(groups.local->rank() == 0 ? call.bytes : 0);
  run_locally(
      port, OPENHCOLL_REDUCE, groups,
      {.send = call.send, .receive = sum.data(), .bytes = call.bytes, .reduction = call.reduction});
  return sum;
}

void receive_sum(Port& remote, const Call& call, Bytes sum) {
  const int senders = sends_inputs(remote.size(), call) ? remote.size() : 1;
  fold(remote, senders, 0, nullptr, sum, *call.reduction, std::identity());
}

/// The first `receivers_in(size)` ranks of each group get the other's sum.
void exchange_sums(Port& port, const Call& call, Bytes sum, auto receivers_in) {
  const Intercomm& groups = *call.intercomm;
  const ConstBytes own = contribution(port, call);
  port.among(groups.remote, [&](Port& remote) {
    for (int to = 0; !own.empty() && to < receivers_in(remote.size()); ++to)
      remote.send(to, own, Reuse{own.data() == sum.data()});
    if (groups.local->rank() < receivers_in(groups.local->size())) receive_sum(remote, call, sum);
  });
}

}  // namespace

void reduce(Port& whole, Subgroups /*both*/, const Call& vector, const Plan& /*unused*/) {
  for_each_vector_segment(whole, vector, {.segment = segment}, [](Port& port, const Call& call) {
    const bool is_root = call.root == OPENHCOLL_ROOT;
    const ConstBytes own = is_root ? ConstBytes() : contribution(port, call);
    port.among(call.intercomm->remote, [&](Port& remote) {
      if (is_root) receive_sum(remote, call, call.output());
      if (!own.empty()) remote.push(call.root, own);
    });
  });
}

void allreduce(Port& whole, Subgroups /*both*/, const Call& vector, const Plan& /*unused*/) {
  for_each_vector_segment(whole, vector, {.segment = segment}, [](Port& port, const Call& call) {
    const auto receivers_in = [&](int size) { return sends_inputs(size, call) ? size : 1; };
    exchange_sums(port, call, call.output(), receivers_in);
    if (sends_inputs(call.intercomm->local->size(), call)) return;
    run_locally(port, OPENHCOLL_BCAST, *call.intercomm,
                {.receive = call.receive, .bytes = call.bytes});
  });
}

// The groups cut their vectors into blocks in different ways, so only their rank 0s meet. The
// buffers of a long call may be views.
void reduce_scatter(Port& whole, Subgroups /*both*/, const Call& vector, const Plan& /*unused*/) {
  const std::size_t total = vector.send_blocks.total_bytes(vector.intercomm->local->size());
  whole.for_each_segment(total, segment, vector.element_bytes(), [vector](Port& port, Block range) {
    const Layout& layout = *vector.intercomm->local;
    Call call = vector.narrowed_to(range);
    if (is_view(call.send)) {
      std::byte* const input = port.scratch(range.bytes).data();
      port.copy(input, call.input());
      call.send = input;
    }
    const Bytes sum = port.scratch(layout.rank() == 0 ? range.bytes : 0);
    exchange_sums(port, call, sum, [](int /*size*/) { return 1; });

    const Bytes result = range.within(vector.send_blocks[layout.rank()]).in(vector.receive);
    port.among(Subgroups(layout).everyone(), [&](Port& local) {
      if (local.rank() != 0) {
        if (!result.empty()) local.post_receive(0, result);
        return;
      }
      for (int to = 1; to < local.size(); ++to) {
        const Bytes part = vector.send_blocks[to].within(range).in(sum.data());
        if (!part.empty()) local.send(to, part);
      }
      local.copy(result.data(), sum.first(result.size()));
    });
  });
}

}  // namespace openhcoll::intercomm
