#pragma once

#include <string_view>
#include <vector>

namespace openhcoll {

/// `portable` is what the compiler may assume on the architecture: SSE2 on x86-64, NEON on aarch64.
enum class InstructionSet { portable, avx2, avx512 };

std::string_view name_of(InstructionSet set);
std::vector<InstructionSet> supported_instruction_sets();

/// The set that the kernels use on this processor.
InstructionSet best_instruction_set();

}  // namespace openhcoll
