// Copies that go past the caches, straight into memory. Only x86-64 has them; elsewhere these are
// ordinary copies.
#pragma once

#include "base/bytes.hpp"
#include "kernels/instruction_set.hpp"

namespace openhcoll {

/// The buffers do not overlap. No later store, such as a flag's, overtakes the copy.
void stream_bytes(std::byte* to, ConstBytes from);
void stream_bytes(std::byte* to, ConstBytes from, InstructionSet set);

}  // namespace openhcoll
