// Single copies between the private memories of two processes, by the kernel.
#pragma once

#include <sys/types.h>

#include <cstdint>

#include "base/bytes.hpp"

namespace openhcoll::shm {

// Each returns 0, or the number of the error; the target may then be partly written.
int read_remote(pid_t process, std::uintptr_t address, Bytes into);
int write_remote(pid_t process, std::uintptr_t address, ConstBytes from);

/// Whether the kernel takes over twice as long for a copy as this process does. That depends on the
/// cost of pinning pages, which no description of the machine tells.
bool are_kernel_copies_slow();

/// Lets a peer prove that it may read this process, and that the process id means the same to it:
/// in another PID namespace it would find no process there, or another one.
struct ReadProbe {
  pid_t process;
  std::uintptr_t address;
  std::uint64_t value;

  /// `secret` is a random word, which must stay where it is until the peers have tried.
  static ReadProbe of(const std::uint64_t& secret);

  /// As for `read_remote`.
  int error() const;
  bool succeeds() const { return error() == 0; }
};

}  // namespace openhcoll::shm
