#include "hierarchy/copy_policy.hpp"

#include <algorithm>
#include <array>
#include <sstream>

#include "base/text.hpp"

namespace openhcoll {
namespace {

constexpr int zen_5_family = 0x1a;
/// Up to this many ranks leave the memory bandwidth to spare.
constexpr int few_ranks = 4;

/// Whether the L3 is a fast cache beside a few cores, through which lines move much faster than
/// from one core's own cache to another's. On a mesh, such as Intel's, it is the other way round.
bool has_l3_per_chiplet(const CpuProfile& cpu) { return cpu.vendor == "AuthenticAMD"; }

/// Software prefetches slow down chiplet processors before Zen 5.
Sweep sweep_for(const CpuProfile& cpu) {
  if (!has_l3_per_chiplet(cpu)) return Sweep::prefetching;
  return cpu.family < zen_5_family ? Sweep::in_quarters : Sweep::straight;
}

std::string size_or_never(std::size_t bytes) {
  return bytes == CopyLoops::never ? "never" : "from " + format_size(bytes);
}

}  // namespace

MachineLoad load_of(const Localities& localities, int rank, const CpuProfile& cpu,
                    bool shared_cores) {
  const int my_l3 = localities.binding_of(rank).l3_cache;
  MachineLoad load{0, 0, shared_cores};
  for (int other = 0; other < localities.size(); ++other) {
    if (localities.machine_of(other) != localities.machine_of(rank)) continue;
    ++load.ranks;
    if (localities.binding_of(other).l3_cache == my_l3) ++load.ranks_on_my_l3;
  }
  if (my_l3 == CpuBinding::unknown)
    load.ranks_on_my_l3 = divide_up(load.ranks, std::max(cpu.l3_caches, 1));
  return load;
}

CopyPolicy copy_policy_for(const CpuProfile& cpu, const MachineLoad& load) {
  // A core with a smaller L2 has at least as much of a shared cache close by.
  const std::size_t core_cache = std::max(cpu.l2_bytes, 1 * mib);
  // Below a quarter of that, pinning the pages costs more than a second copy within the cache.
  CopyPolicy policy{.loops = {sweep_for(cpu), 4 * core_cache}, .single_copy_from = core_cache / 4};
  // Half of a copy by the kernel must take less than a whole one through the slots.
  policy.shares_single_copies = !load.shared_cores && !load.slow_kernel_copies;
  // On a mesh, one core streams more slowly than it copies with prefetches.
  if (!has_l3_per_chiplet(cpu)) return policy;
  policy.loops.shortest_streamed_result = policy.loops.shortest_uncached;

  // A reader on the same core finds the slot that was freed last in its own cache.
  if (load.shared_cores) return policy;
  const std::size_t spare_l3 = cpu.l3_bytes / load.ranks_on_my_l3 / 8;  // beside a call's buffers
  policy.rotating_slot_bytes = std::max(cpu.l2_bytes != 0 ? cpu.l2_bytes : core_cache, spare_l3);

  // Two copies, on two cores at once, beat the kernel's one while bandwidth is to spare. They lose
  // where the slots push a call's buffers out of the L3, until results are streamed past it.
  if (load.ranks > few_ranks) return policy;
  policy.single_copy_from = std::max(policy.single_copy_from, spare_l3);
  policy.single_copy_below = load.slow_kernel_copies ? 0 : policy.loops.shortest_uncached;
  return policy;
}

std::string describe_copy_policy(const CpuProfile& cpu, int cores, bool slow_kernel_copies) {
  constexpr std::array sweeps{"with prefetches", "four quarters side by side", "straight"};
  const int ranks = std::max(cores, 1);
  const CopyPolicy policy =
      copy_policy_for(cpu, {.ranks = ranks,
                            .ranks_on_my_l3 = divide_up(ranks, std::max(cpu.l3_caches, 1)),
                            .slow_kernel_copies = slow_kernel_copies});
  std::ostringstream text;
  text << "processor:   " << (cpu.vendor.empty() ? "unknown vendor" : cpu.vendor) << ", family "
       << cpu.family << ", L2 " << format_size(cpu.l2_bytes) << ", L3 " << format_size(cpu.l3_bytes)
       << "\n"
       << "copy policy, with a rank on each core:\n"
       << "  loops:            " << sweeps.at(static_cast<std::size_t>(policy.loops.sweep)) << "\n"
       << "  streamed results: " << size_or_never(policy.loops.shortest_streamed_result) << "\n"
       << "  next slot:        ";
  if (policy.rotating_slot_bytes == 0) {
    text << "the one freed last\n";
  } else {
    text << "the one free longest, among " << format_size(policy.rotating_slot_bytes) << "\n";
  }
  const bool has_single_copies = policy.single_copy_from < policy.single_copy_below;
  text << "  single copies:    "
       << size_or_never(has_single_copies ? policy.single_copy_from : CopyLoops::never);
  if (has_single_copies && policy.single_copy_below != CopyLoops::never)
    text << " to below " << format_size(policy.single_copy_below);
  if (has_single_copies && policy.shares_single_copies) text << ", which an idle sender shares";
  text << "\n";
  return text.str();
}

}  // namespace openhcoll
