#include "runtime/wire_up.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <sstream>

#include "progress/shm/remote_memory.hpp"

namespace openhcoll {
namespace {

using shm::Segment;

/// One step of the wire-up: what went wrong on this rank, and then on which ranks anything did.
class Attempt {
 public:
  Attempt(const Host& host, const Layout& world) : host_(host), world_(world) {}

  /// Does nothing once this rank has failed.
  void run(const std::function<void()>& action) {
    try {
      if (error_.empty()) action();
    } catch (const std::runtime_error& error) {
      error_ = error.what();
    }
  }

  /// Collective. Afterwards, everyone has also finished the actions so far.
  void compare() { failed_ = host_.allgather(static_cast<char>(!error_.empty())); }

  bool failed_anywhere() const { return std::ranges::count(failed_, 1) != 0; }
  bool failed_on_my_node() const {
    return std::ranges::any_of(world_.local_processes(), [&](int rank) { return failed_[rank]; });
  }

  /// The lowest rank that failed speaks for the job.
  void warn(const std::string& consequence) const {
    if (std::ranges::find(failed_, 1) - failed_.begin() != host_.rank()) return;
    say("rank " + std::to_string(host_.rank()) + ": " + error_ + "; " + consequence);
  }

 private:
  const Host& host_;
  const Layout& world_;
  std::string error_;
  std::vector<char> failed_;
};

/// The UCX addresses of all processes, at a fixed distance from each other.
struct AddressTable {
  std::unique_ptr<Segment> shared;  // one copy per node, where it has shared memory
  std::vector<std::byte> own;
  std::size_t stride = 0;

  const std::byte* of(int process) const {
    return (shared ? shared->data() : own.data()) + process * stride;
  }
};

/// The first in a list such as "mlx5_0:1,eth0" that this machine does not have, or "".
std::string first_missing_device(const std::string& devices) {
  std::istringstream list(devices);
  for (std::string device; std::getline(list, device, ',');) {
    std::error_code unreadable;
    const auto exists = [&](const std::string& path) {
      return std::filesystem::exists(path, unreadable);
    };
    const std::string card = device.substr(0, device.find(':'));
    if (!exists("/sys/class/infiniband/" + card) && !exists("/sys/class/net/" + device))
      return device;
  }
  return "";
}

class WireUp {
 public:
  WireUp(const Host& host, const Agreement& agreement, const Layout& world)
      : host_(host), agreement_(agreement), settings_(agreement.settings), world_(world) {}

  Wiring run() {
    wiring_.transports.peer_of_process.assign(world_.size(), -1);
    const bool all_nodes_share_memory = world_.shape().most_per_node == 1 || connect_node();
    if (world_.node_count() > 1 || !all_nodes_share_memory) connect_network();
    return std::move(wiring_);
  }

 private:
  bool is_leader() const { return world_.my_index() == 0; }

  /// Collective. Null unless the whole node has the segment and `prepare` worked on each rank.
  std::unique_ptr<Segment> share(Attempt& attempt, bool wanted, const char* purpose,
                                 std::size_t bytes,
                                 const std::function<void(const Segment&)>& prepare) const {
    const std::string name = "/openhcoll-" + std::to_string(agreement_.job) + "-" +
                             std::to_string(world_.my_node()) + "-" + purpose;
    std::unique_ptr<Segment> segment;
    const auto open = [&](Segment::Role role) {
      attempt.run([&] { segment = std::make_unique<Segment>(name, bytes, role); });
    };
    if (wanted && is_leader()) open(Segment::Role::creator);
    attempt.compare();
    if (wanted && !attempt.failed_on_my_node()) {
      if (!is_leader()) open(Segment::Role::guest);
      attempt.run([&] { prepare(*segment); });
    }
    attempt.compare();
    if (segment) segment->forget_name();
    return attempt.failed_on_my_node() ? nullptr : std::move(segment);
  }

  bool connect_node() {
    const shm::RegionLayout regions(world_.shape().on_my_node, settings_.slot_count,
                                    settings_.slot_bytes);
    Attempt attempt(host_, world_);
    Transports& transports = wiring_.transports;
    transports.memory = share(
        attempt, regions.ranks() > 1, "rings", regions.total_bytes(), [&](const Segment& segment) {
          segment.claim(world_.my_index() * regions.region_bytes(), regions.region_bytes(),
                        agreement_.places[host_.rank()].numa_node);
        });
    attempt.warn("ranks on such a node use UCX in place of shared memory");

    shm::Transport::SingleCopy single_copy = prove_single_copy();
    if (transports.memory) {
      transports.node = std::make_unique<shm::Transport>(transports.memory->data(), regions,
                                                         world_.my_index(), std::move(single_copy));
      int peer = 0;
      for (const int process : world_.local_processes())
        transports.peer_of_process[process] = peer++;
    }
    return !attempt.failed_anywhere();
  }

  shm::Transport::SingleCopy prove_single_copy() {
    shm::Transport::SingleCopy single_copy;
    if (settings_.single_copy_threshold == single_copy.threshold) return single_copy;

    const std::uint64_t secret = random_word();
    const std::vector probes = host_.allgather(shm::ReadProbe::of(secret));
    Attempt attempt(host_, world_);
    attempt.run([&] {
      if (!wiring_.transports.memory) return;
      for (const int process : world_.local_processes()) {
        single_copy.processes.push_back(probes[process].process);
        if (probes[process].succeeds()) continue;
        throw std::runtime_error("process_vm_readv cannot read rank " + std::to_string(process));
      }
    });
    attempt.compare();
    attempt.warn(
        "long messages are copied twice (HCOLL_SINGLE_COPY_THRESHOLD=off ends this warning)");
    wiring_.single_copy = wiring_.transports.memory && !attempt.failed_on_my_node();
    if (wiring_.single_copy) single_copy.threshold = settings_.single_copy_threshold;
    return single_copy;
  }

  std::string usable_devices() const {
    if (settings_.network_devices.empty()) return "";
    Attempt attempt(host_, world_);
    attempt.run([&] {
      const std::string missing = first_missing_device(settings_.network_devices);
      if (!missing.empty()) throw std::runtime_error("there is no network device " + missing);
    });
    attempt.compare();
    attempt.warn("HCOLL_MAIN_IB is ignored");
    return attempt.failed_anywhere() ? "" : settings_.network_devices;
  }

  void connect_network() {
    const std::vector sets_segments =
        host_.allgather(static_cast<char>(ucx::Worker::user_has_set_tcp_segments()));
    const ucx::Worker::Options options{usable_devices(), settings_.rendezvous_threshold,
                                       std::ranges::count(sets_segments, 1) == 0, true,
                                       settings_.progress_thread};
    Attempt attempt(host_, world_);
    std::unique_ptr<ucx::Worker> worker;
    std::vector<std::byte> address;
    attempt.run([&] {
      worker = std::make_unique<ucx::Worker>(options);
      address = worker->address();
    });
    attempt.compare();

    std::unique_ptr<ucx::Transport>& network = wiring_.transports.network;
    if (!attempt.failed_anywhere()) {
      const std::shared_ptr<const AddressTable> table = exchange_addresses(std::move(address));
      attempt.run([&] {
        network = std::make_unique<ucx::Transport>(
            std::move(worker), host_.rank(), [table](int process) { return table->of(process); });
        network->connect(someone_out_of_reach());
      });
      attempt.compare();
    }
    if (attempt.failed_anywhere()) network.reset();
    attempt.warn("collectives that need UCX are left to the host");
  }

  /// A peer on the next node, to prove that UCX has a way there.
  int someone_out_of_reach() const {
    const int next_node = (world_.my_node() + 1) % world_.node_count();
    const int shift = world_.node_count() == 1 ? 1 : 0;
    return world_.ranks_on(next_node)[(world_.my_index() + shift) % world_.size_of(next_node)];
  }

  std::unique_ptr<AddressTable> exchange_addresses(std::vector<std::byte> mine) const {
    auto table = std::make_unique<AddressTable>();
    table->stride = std::ranges::max(host_.allgather(mine.size()));
    mine.resize(table->stride);
    table->own.resize(table->stride * host_.size());
    host_.allgather(mine, table->own.data());
    if (world_.shape().most_per_node == 1) return table;

    Attempt attempt(host_, world_);  // a failure only costs memory
    table->shared = share(attempt, wiring_.transports.memory != nullptr, "addresses",
                          table->own.size(), [&](const Segment& segment) {
                            if (!is_leader()) return;
                            segment.claim(0, table->own.size(), -1);
                            std::ranges::copy(table->own, segment.data());
                          });
    if (table->shared) table->own = std::vector<std::byte>();
    return table;
  }

  const Host& host_;
  const Agreement& agreement_;
  const Settings& settings_;
  const Layout& world_;
  Wiring wiring_;
};

}  // namespace

Wiring wire_up(const Host& host, const Agreement& agreement, const Layout& world) {
  return WireUp(host, agreement, world).run();
}

}  // namespace openhcoll
