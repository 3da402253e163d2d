#include "runtime/bootstrap/wire_up.hpp"

#include <cstdlib>
#include <cstring>
#include <mutex>

#include "base/text.hpp"
#include "hierarchy/cards.hpp"
#include "hierarchy/copy_policy.hpp"
#include "hierarchy/job_map.hpp"
#include "progress/transport/shm/remote_memory.hpp"
#include "progress/transport/shm/shared_heap.hpp"
#include "progress/transport/shm/transport.hpp"
#include "runtime/bootstrap/network.hpp"
#include "runtime/bootstrap/shared_segment.hpp"

namespace openhcoll {
namespace {

using shm::Segment;

/// A 32nd of the cap is kept for the liveness table, and at least as much for the table of
/// addresses.
constexpr std::size_t parts_of_the_cap = 32;
/// UCX reserves a little over 4 MiB of /dev/shm for each process at first, and more on demand.
constexpr std::size_t ucx_shared_bytes_per_rank = 8 * mib;

constexpr const char* without_single_copies =
    "long messages are copied twice (HCOLL_SINGLE_COPY_THRESHOLD=off ends this warning)";

std::string cannot_read(int process, int error) {
  return "process_vm_readv cannot read rank " + std::to_string(process) + ": " +
         std::strerror(error);
}

class WireUp {
 public:
  WireUp(const Host& host, const Agreement& agreement, const Layout& world)
      : host_(host),
        agreement_(agreement),
        settings_(agreement.settings),
        world_(world),
        machines_({world.processes().begin(), world.processes().end()}, world.rank(),
                  assign_nodes(agreement.localities)) {}

  Wiring run() {
    choose_copy_policy();
    wiring_.transports.peer_of_process.assign(world_.size(), -1);
    if (machines_.shape().most_per_node > 1) {
      probes_ = host_.allgather(shm::ReadProbe::of(secret_));
      share_liveness_table();
    }
    const bool all_nodes_share_memory = world_.shape().most_per_node == 1 || connect_node();
    if (world_.node_count() > 1 || !all_nodes_share_memory) {
      const NetworkOptions options{
          .host = &host_.table(),
          .me = host_.rank(),
          .processes = world_.size(),
          .most_per_machine = machines_.shape().most_per_node,
          .is_fabric_for_host_only = is_fabric_for_host_only(),
          .devices = settings_.network_devices,
          .rendezvous_threshold = settings_.rendezvous_threshold,
          .may_share_memory = all_nodes_share_memory && virtual_nodes_can_share_memory(),
          .wants_wakeup = settings_.progress_thread};
      const int near = wiring_.transports.node ? world_.shape().on_my_node : 1;
      ConnectedNetwork network = connect_network(
          host_, world_, options,
          {room_for_addresses(), world_.size() - near, settings_.network, nearest_card()});
      wiring_.transports.network = std::move(network.transport);
      wiring_.network_name = network.name;
      wiring_.network_transports = std::move(network.protocols);
    }
    return std::move(wiring_);
  }

 private:
  void choose_copy_policy() {
    MachineLoad load = load_of(agreement_.localities, host_.rank(), agreement_.cpu,
                               agreement_.conditions.shared_cores);
    // Once, because another runtime of this process may be copying.
    static std::once_flag once;
    std::call_once(once, [&] { copy_loops = copy_policy_for(agreement_.cpu, load).loops; });
    if (load.ranks > 1 && !load.shared_cores &&
        settings_.single_copy_threshold != shm::SingleCopy::never)
      load.slow_kernel_copies = shm::are_kernel_copies_slow();
    policy_ = copy_policy_for(agreement_.cpu, load);
  }

  /// Collective. A user who has asked for UCX gets it.
  bool is_fabric_for_host_only() const {
    const bool here = has_fabric_for_host_only() && settings_.network.empty() &&
                      std::getenv("OPENHCOLL_UCX_TLS") == nullptr;
    return std::ranges::max(host_.allgather(static_cast<char>(here))) != 0;
  }

  std::string nearest_card() const {
    for (const char* name : {"UCX_NET_DEVICES", "OPENHCOLL_UCX_NET_DEVICES"}) {
      if (std::getenv(name) != nullptr) return "";
    }
    std::vector<CpuBinding> bindings;
    for (const int process : machines_.local_processes())
      bindings.push_back(agreement_.localities.binding_of(process));
    return card_for(machines_.my_index(), bindings, active_cards());
  }

  std::size_t part_of_the_cap() const { return settings_.shared_bytes_per_rank / parts_of_the_cap; }

  std::size_t room_for_addresses() const {
    const std::size_t in_rings = wiring_.transports.memory ? regions().region_bytes() : 0;
    return settings_.shared_bytes_per_rank - part_of_the_cap() - in_rings;
  }

  /// Whatever makes this fail also fails the rings, and is reported there.
  void share_liveness_table() {
    const std::span<const int> members = machines_.local_processes();
    const std::size_t bytes = shm::LivenessTable::bytes_for(members.size());
    const auto format = [&](const Segment& segment) {
      if (machines_.my_index() != 0) return;
      segment.claim(0, bytes, -1);
      shm::LivenessTable::format(segment.data(), members.size());
    };
    SharedSegment sharing = share_memory(host_, {members, [&] { return bytes; }, format});
    if (!sharing.segment) return;
    wiring_.liveness = std::make_shared<shm::LivenessTable>(
        std::move(sharing.segment), std::vector(members.begin(), members.end()),
        machines_.my_index());
  }

  /// Throws if the cap is too low.
  shm::RegionLayout regions() const {
    const int ranks = world_.shape().on_my_node;
    const std::size_t most = settings_.shared_bytes_per_rank - 2 * part_of_the_cap();
    // 24 fit one huge page with a few rings. Up to 32 ranks, an alltoall sends to all at once.
    const int slots = settings_.slot_count.value_or(std::clamp(ranks, 24, 32));
    const auto fitted = shm::RegionLayout(ranks, slots, settings_.slot_bytes).shrunk_to(most);
    if (fitted) return fitted->in_huge_pages(most);
    throw std::runtime_error("HCOLL_SHM_PER_RANK=" + format_size(settings_.shared_bytes_per_rank) +
                             " is too little for " + std::to_string(ranks) + " ranks on a node");
  }

  int numa_node_of(int process) const {
    return agreement_.localities.binding_of(process).numa_node;
  }

  /// Says whether all nodes succeeded.
  bool connect_node() {
    const auto claim_own_region = [&](const Segment& segment) {
      const std::size_t bytes = regions().region_bytes();
      segment.claim(world_.my_index() * bytes, bytes, numa_node_of(host_.rank()));
    };
    SharedSegment sharing = share_memory(
        host_,
        {world_.local_processes(), [&] { return regions().total_bytes(); }, claim_own_region});
    const bool all_succeeded = !sharing.in_the_end.failed_anywhere();
    if (all_succeeded) sharing.in_dev_shm.warn("such a node shares memory outside /dev/shm");
    sharing.in_the_end.warn("ranks on such a node use UCX in place of shared memory");

    Transports& transports = wiring_.transports;
    std::byte* const memory = sharing.segment ? sharing.segment->data() : nullptr;
    transports.memory = std::move(sharing.segment);
    shm::SingleCopy single_copy = prove_single_copy();
    single_copy.senders_help = !agreement_.conditions.shared_cores;
    if (settings_.shared_heap) share_heaps(single_copy);
    if (transports.memory) {
      wiring_.longest_eager = longest_eager(single_copy);
      auto node = std::make_unique<shm::Transport>(memory, regions(), world_.my_index(),
                                                   std::move(single_copy));
      shm::Outbox& outbox = node->outbox();
      if (settings_.streaming_stores) outbox.force_streaming(*settings_.streaming_stores);
      if (policy_.rotating_slot_bytes != 0) outbox.rotate_long_slots(policy_.rotating_slot_bytes);
      wiring_.slot_bytes = outbox.longest_piece();
      transports.node = std::move(node);
      for (int peer = 0; const int process : world_.local_processes()) {
        if (numa_node_of(process) == numa_node_of(host_.rank())) outbox.let_slots_migrate_to(peer);
        transports.peer_of_process[process] = peer++;
      }
    }
    return all_succeeded;
  }

  /// A longer message would take a single copy, hold the engine's lock too long, or be left to the
  /// progress thread.
  std::size_t longest_eager(const shm::SingleCopy& single_copy) const {
    if (settings_.progress_thread) return 0;
    const shm::SlotRange slots = regions().long_slots();
    std::size_t longest = std::min(slots.capacity * slots.count, 1 * mib);
    if (single_copy.threshold < single_copy.ceiling)
      longest = std::min(longest + 1, std::max<std::size_t>(single_copy.threshold, 1)) - 1;
    return single_copy.heaps.empty() ? longest : std::min(longest, shm::Sender::longest_buffered);
  }

  void require_readable(std::span<const int> processes) const {
    for (const int process : processes) {
      const int error = process == host_.rank() ? 0 : probes_[process].error();
      if (error != 0) throw std::runtime_error(cannot_read(process, error));
    }
  }

  shm::SingleCopy prove_single_copy() {
    shm::SingleCopy single_copy;
    if (settings_.single_copy_threshold == single_copy.threshold) return single_copy;

    const std::span<const int> node = world_.local_processes();
    CollectiveStatus status(host_);
    if (wiring_.transports.memory) status.run([&] { require_readable(node); });
    status.compare();
    status.warn(without_single_copies);
    wiring_.single_copy = wiring_.transports.memory && !status.failed_among(node);
    if (!wiring_.single_copy) return single_copy;

    choose_single_copy_sizes(single_copy);
    for (const int process : node) single_copy.processes.push_back(probes_[process].process);
    single_copy.on_refusal = [liveness = wiring_.liveness, me = host_.rank(),
                              processes = std::vector(node.begin(), node.end())](int peer,
                                                                                 int error) {
      if (liveness && !liveness->claim_warning()) return;
      log_line("rank " + std::to_string(me) + ": " + cannot_read(processes[peer], error) + "; " +
               without_single_copies);
    };
    return single_copy;
  }

  void choose_single_copy_sizes(shm::SingleCopy& single_copy) const {
    const shm::SlotRange slots = regions().long_slots();
    single_copy.longest_left_in_slots =
        std::max(slots.capacity * slots.count, settings_.single_copy_threshold.value_or(0));
    single_copy.threshold = settings_.single_copy_threshold.value_or(policy_.single_copy_from);
    if (!settings_.single_copy_threshold) single_copy.ceiling = policy_.single_copy_below;
    single_copy.is_shared = policy_.shares_single_copies;
  }

  void share_heaps(shm::SingleCopy& single_copy) {
    const std::span<const int> node = world_.local_processes();
    const bool is_wanted = wiring_.transports.memory != nullptr;
    CollectiveStatus status(host_);
    shm::HeapReference own;
    if (is_wanted) status.run([&] { own = shm::open_own_heap(static_cast<int>(node.size())); });
    const std::vector all = host_.allgather(own);
    std::vector<shm::HeapReference> heaps;
    for (const int process : node) heaps.push_back(all[process]);
    if (std::ranges::count(heaps, 0U, &shm::HeapReference::bytes) == 0)
      status.run([&] { shm::map_heaps(heaps, world_.my_index(), single_copy); });
    status.compare();
    status.warn("such a node has no shared heap");
    wiring_.shared_heap = is_wanted && !status.failed_among(node);
    if (!wiring_.shared_heap) single_copy.heaps.clear();
  }

  /// UCX assumes that shared memory and single copies work, and ends the job if not. So test both.
  bool virtual_nodes_can_share_memory() const {
    if (machines_.node_count() == world_.node_count()) return false;
    CollectiveStatus status(host_);
    status.run([&] {
      shm::require_room_in_dev_shm(machines_.shape().on_my_node * ucx_shared_bytes_per_rank);
      shm::create_nameless_file(shm::Storage::dev_shm, ucx_shared_bytes_per_rank);
      require_readable(machines_.local_processes());
    });
    status.compare();
    return !status.failed_anywhere();
  }

  const Host& host_;
  const Agreement& agreement_;
  const Settings& settings_;
  const Layout& world_;
  const Layout machines_;  // the world without virtual nodes
  CopyPolicy policy_;
  const std::uint64_t secret_ = random_word();
  std::vector<shm::ReadProbe> probes_;
  Wiring wiring_;
};

}  // namespace

Wiring wire_up(const Host& host, const Agreement& agreement, const Layout& world) {
  return WireUp(host, agreement, world).run();
}

}  // namespace openhcoll
