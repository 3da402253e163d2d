// What hwloc and the kernel say about this machine.
#pragma once

#include <string>
#include <vector>

#include "hierarchy/cpu_profile.hpp"
#include "hierarchy/locality.hpp"

namespace openhcoll {

struct Discovery {
  Locality locality;
  std::string machine_type;  // the CPU model and the network device, as tuning files name them
  CpuProfile cpu;
  bool has_topology = false;  // if not, only the binding is known
};

/// Never changes the thread's binding. What cannot be found stays unknown.
Discovery discover();

std::string machine_type();

/// The bindings of ranks that are bound to one core each, and fill what this process may use.
std::vector<CpuBinding> bindings_of_cores();

/// A few lines on packages, NUMA nodes, caches and cores, the levels that they make, and the copy
/// policy.
std::string describe_machine(bool slow_kernel_copies);

/// The CPUs of a list in the kernel's notation, in ascending order. Empty unless it names a finite
/// set.
std::vector<int> cpus_in(const std::string& list);

}  // namespace openhcoll
