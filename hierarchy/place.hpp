#pragma once

#include <array>
#include <cstdint>

namespace openhcoll {

/// Where a process runs. Plain data, to be exchanged.
struct Place {
  static constexpr int unknown = -1;

  std::uint64_t machine = 0;  // equal for processes under one kernel with one host name
  std::array<char, 64> host_name{};

  // The operating system's index of the object that holds all of the process's binding, or
  // `unknown` if none does. An L3 goes by its lowest CPU.
  int package = unknown;
  int numa_node = unknown;
  int l3_cache = unknown;

  // The process's binding.
  int first_cpu = 0;
  int last_cpu = 0;
  int cpu_count = 1;
};

}  // namespace openhcoll
