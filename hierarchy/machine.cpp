#include "hierarchy/machine.hpp"

#include <hwloc.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>

#include "base/bytes.hpp"
#include "base/hash.hpp"
#include "base/immovable.hpp"
#include "hierarchy/copy_policy.hpp"
#include "hierarchy/levels.hpp"

namespace openhcoll {
namespace {

std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> empty_bitmap() {
  return {hwloc_bitmap_alloc(), hwloc_bitmap_free};
}

class Topology : Immovable {
 public:
  Topology() {
    if (hwloc_topology_init(&topology_) != 0) return;
    // That back end would bind the thread to each CPU in turn.
    hwloc_topology_set_components(topology_, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    loaded_ = hwloc_topology_load(topology_) == 0;
  }
  ~Topology() {
    if (topology_ != nullptr) hwloc_topology_destroy(topology_);
  }

  bool loaded() const { return loaded_; }
  hwloc_topology_t get() const { return topology_; }
  int count(hwloc_obj_type_t type) const { return hwloc_get_nbobjs_by_type(topology_, type); }
  hwloc_obj_t object(hwloc_obj_type_t type, int index = 0) const {
    return hwloc_get_obj_by_type(topology_, type, index);
  }

  /// NUMA nodes are not ancestors of their cores, so all objects are matched by CPU set.
  hwloc_obj_t holding(hwloc_obj_type_t type, hwloc_const_cpuset_t cpus) const {
    for (int index = 0; index < count(type); ++index) {
      hwloc_obj_t candidate = object(type, index);
      if (hwloc_bitmap_isincluded(cpus, candidate->cpuset) != 0) return candidate;
    }
    return nullptr;
  }

  /// Empty if hwloc does not know.
  std::string about_cpu(const char* name) const {
    hwloc_obj_t package = loaded_ ? object(HWLOC_OBJ_PACKAGE) : nullptr;
    const char* value = package != nullptr ? hwloc_obj_get_info_by_name(package, name) : nullptr;
    return value != nullptr ? value : "";
  }

  std::size_t cache_bytes(hwloc_obj_type_t type) const {
    hwloc_obj_t cache = object(type);
    return cache != nullptr ? cache->attr->cache.size : 0;
  }

 private:
  hwloc_topology_t topology_ = nullptr;
  bool loaded_ = false;
};

/// Memory that is attached further up than other memory, as over CXL, is near to no binding.
bool is_far_memory(const Topology& topology, hwloc_obj_t numa_node) {
  for (int index = 0; index < topology.count(HWLOC_OBJ_NUMANODE); ++index) {
    const hwloc_const_cpuset_t cpus = topology.object(HWLOC_OBJ_NUMANODE, index)->cpuset;
    if (hwloc_bitmap_intersects(cpus, numa_node->cpuset) != 0 &&
        hwloc_bitmap_isincluded(numa_node->cpuset, cpus) == 0) {
      return true;
    }
  }
  return false;
}

CpuBinding binding_of(const Topology& topology, hwloc_const_cpuset_t cpus) {
  CpuBinding binding{.first_cpu = hwloc_bitmap_first(cpus),
                     .last_cpu = hwloc_bitmap_last(cpus),
                     .cpu_count = hwloc_bitmap_weight(cpus)};
  if (hwloc_obj_t package = topology.holding(HWLOC_OBJ_PACKAGE, cpus)) {
    binding.package = static_cast<int>(package->os_index);
  }
  if (hwloc_obj_t numa_node = topology.holding(HWLOC_OBJ_NUMANODE, cpus);
      numa_node != nullptr && !is_far_memory(topology, numa_node)) {
    binding.numa_node = static_cast<int>(numa_node->os_index);
  }
  if (hwloc_obj_t cache = topology.holding(HWLOC_OBJ_L3CACHE, cpus)) {
    binding.l3_cache = hwloc_bitmap_first(cache->complete_cpuset);
  }
  return binding;
}

CpuBinding own_binding(const Topology& topology) {
  const auto binding = empty_bitmap();
  if (hwloc_get_cpubind(topology.get(), binding.get(), HWLOC_CPUBIND_THREAD) != 0) return {};
  hwloc_bitmap_and(binding.get(), binding.get(), hwloc_topology_get_allowed_cpuset(topology.get()));
  return hwloc_bitmap_iszero(binding.get()) != 0 ? CpuBinding{}
                                                 : binding_of(topology, binding.get());
}

std::vector<CpuBinding> bindings_of_cores(const Topology& topology) {
  std::vector<CpuBinding> bindings(topology.loaded() ? topology.count(HWLOC_OBJ_CORE) : 0);
  for (int core = 0; CpuBinding& binding : bindings) {
    binding = binding_of(topology, topology.object(HWLOC_OBJ_CORE, core++)->cpuset);
  }
  return bindings;
}

/// Without it, all ranks would seem to share one core, and none would spin.
CpuBinding binding_without_topology() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return {};
  CpuBinding binding{.cpu_count = 0};
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &cpus)) continue;
    if (binding.cpu_count++ == 0) binding.first_cpu = cpu;
    binding.last_cpu = cpu;
  }
  return binding;
}

/// The first by name; empty if there is none.
std::string rdma_card() {
  std::string first;
  std::error_code no_such_folder;
  for (const auto& device :
       std::filesystem::directory_iterator("/sys/class/infiniband", no_such_folder)) {
    const std::string name = device.path().filename();
    if (first.empty() || name < first) first = name;
  }
  return first;
}

std::string machine_type(const Topology& topology) {
  const std::string card = rdma_card();
  const std::string model = topology.about_cpu("CPUModel");
  return (model.empty() ? "unknown CPU" : model) + " / " + (card.empty() ? "tcp" : card);
}

CpuProfile cpu_profile(const Topology& topology) {
  if (!topology.loaded()) return {};
  return {.vendor = topology.about_cpu("CPUVendor"),
          .family = static_cast<int>(
              std::strtol(topology.about_cpu("CPUFamilyNumber").c_str(), nullptr, 10)),
          .l2_bytes = topology.cache_bytes(HWLOC_OBJ_L2CACHE),
          .l3_bytes = topology.cache_bytes(HWLOC_OBJ_L3CACHE),
          .l3_caches = topology.count(HWLOC_OBJ_L3CACHE)};
}

}  // namespace

Discovery discover() {
  Locality locality;
  gethostname(locality.host_name.data(), locality.host_name.size() - 1);
  std::string boot_id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot_id;
  locality.machine = hash_of(boot_id + locality.host_name.data());

  const Topology topology;
  locality.binding = topology.loaded() ? own_binding(topology) : binding_without_topology();
  return {locality, machine_type(topology), cpu_profile(topology), topology.loaded()};
}

std::vector<int> cpus_in(const std::string& list) {
  const auto set = empty_bitmap();
  hwloc_bitmap_list_sscanf(set.get(), list.c_str());
  std::vector<int> cpus(std::max(hwloc_bitmap_weight(set.get()), 0));
  for (int last = -1; int& cpu : cpus) cpu = last = hwloc_bitmap_next(set.get(), last);
  return cpus;
}

std::string machine_type() { return machine_type(Topology()); }

std::vector<CpuBinding> bindings_of_cores() { return bindings_of_cores(Topology()); }

std::string describe_machine(bool slow_kernel_copies) {
  const Topology topology;
  if (!topology.loaded()) return "hwloc could not read this machine's topology\n";
  std::ostringstream text;
  text << "type:        " << machine_type(topology) << "\n"
       << "packages:    " << topology.count(HWLOC_OBJ_PACKAGE) << "\n"
       << "NUMA nodes:  " << topology.count(HWLOC_OBJ_NUMANODE) << "\n"
       << "L3 caches:   " << topology.count(HWLOC_OBJ_L3CACHE);
  if (hwloc_obj_t cache = topology.object(HWLOC_OBJ_L3CACHE)) {
    text << " of " << cache->attr->cache.size / kib << " KiB";
  }
  text << "\n"
       << "cores:       " << topology.count(HWLOC_OBJ_CORE) << "\n"
       << "threads:     " << topology.count(HWLOC_OBJ_PU) << "\n"
       << "levels:      " << Levels(bindings_of_cores(topology)).summary()
       << ", with a rank bound to each core\n"
       << describe_copy_policy(cpu_profile(topology), topology.count(HWLOC_OBJ_CORE),
                               slow_kernel_copies);
  return text.str();
}

}  // namespace openhcoll
