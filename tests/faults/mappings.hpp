#pragma once

#include <cstddef>
#include <fstream>
#include <string>

namespace openhcoll::testing {

/// The bytes of nameless shared files that this process maps, which is how OpenHcoll's appear.
inline std::size_t shared_bytes_mapped() {
  std::size_t bytes = 0;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const auto has = [&](const char* text) { return line.find(text) != std::string::npos; };
    if (!has("/dev/shm/#") && !has("memfd:openhcoll")) continue;
    bytes +=
        std::stoull(line.substr(line.find('-') + 1), nullptr, 16) - std::stoull(line, nullptr, 16);
  }
  return bytes;
}

}  // namespace openhcoll::testing
