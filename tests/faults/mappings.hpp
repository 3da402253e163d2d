#pragma once

#include <cstddef>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

namespace openhcoll::testing {

/// The sizes of the nameless shared files that this process maps, which is how OpenHcoll's appear.
inline std::vector<std::size_t> shared_mappings() {
  std::vector<std::size_t> sizes;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const auto has = [&](const char* text) { return line.find(text) != std::string::npos; };
    if (!has("/dev/shm/#") && !has("memfd:openhcoll")) continue;
    sizes.push_back(std::stoull(line.substr(line.find('-') + 1), nullptr, 16) -
                    std::stoull(line, nullptr, 16));
  }
  return sizes;
}

inline std::size_t shared_bytes_mapped() {
  const std::vector<std::size_t> sizes = shared_mappings();
  return std::reduce(sizes.begin(), sizes.end());
}

}  // namespace openhcoll::testing
