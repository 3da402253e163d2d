#include "kernels/instruction_set.hpp"

namespace openhcoll {

std::string_view name_of(InstructionSet set) {
  switch (set) {
    case InstructionSet::avx2: return "AVX2";
    case InstructionSet::avx512: return "AVX-512";
    case InstructionSet::portable: break;
  }
#ifdef __aarch64__
  return "NEON";
#else
  return "portable";
#endif
}

std::vector<InstructionSet> supported_instruction_sets() {
  std::vector sets{InstructionSet::portable};
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2")) sets.push_back(InstructionSet::avx2);
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    sets.push_back(InstructionSet::avx512);
  }
#endif
  return sets;
}

InstructionSet best_instruction_set() {
  const InstructionSet widest = supported_instruction_sets().back();
#ifdef __x86_64__
  // The processors from before VBMI2 lower their clock for 512-bit code, and the user's program
  // would pay for that.
  if (widest == InstructionSet::avx512 && !__builtin_cpu_supports("avx512vbmi2")) {
    return InstructionSet::avx2;
  }
#endif
  return widest;
}

}  // namespace openhcoll
