// How the bytes move inside a node. This is the only place that tells processors apart.
#pragma once

#include <cstddef>
#include <string>

#include "hierarchy/cpu_profile.hpp"
#include "hierarchy/locality.hpp"
#include "kernels/copy_loops.hpp"

namespace openhcoll {

/// Who else uses a rank's machine.
struct MachineLoad {
  int ranks = 1;
  int ranks_on_my_l3 = 1;
  bool shared_cores = false;
  bool slow_kernel_copies = true;  // unless a trial has shown otherwise
};

/// A rank that is not bound within one L3 cache is taken to have an even share of them all.
MachineLoad load_of(const Localities& localities, int rank, const CpuProfile& cpu,
                    bool shared_cores);

/// None of it affects a result, so each rank chooses alone.
struct CopyPolicy {
  CopyLoops loops;
  /// If not 0, the slot that has been free longest is used next, and a message of several slots
  /// keeps to this many bytes of them. Otherwise the one freed last is.
  std::size_t rotating_slot_bytes = 0;
  /// A message to one peer, of a length from the first to below the second, takes a single copy.
  std::size_t single_copy_from = 0;
  std::size_t single_copy_below = CopyLoops::never;
  /// Whether a sender with nothing else to do makes half of such a copy, in place of using slots.
  bool shares_single_copies = false;

  bool operator==(const CopyPolicy&) const = default;
};

CopyPolicy copy_policy_for(const CpuProfile& cpu, const MachineLoad& load);

/// A few lines on the processor, and on the policy for a rank on each of `cores`.
std::string describe_copy_policy(const CpuProfile& cpu, int cores, bool slow_kernel_copies);

}  // namespace openhcoll
