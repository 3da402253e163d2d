#include "tools/bench/memory.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "base/bytes.hpp"

namespace openhcoll::bench {
namespace {

namespace fs = std::filesystem;

using Limits = std::vector<std::size_t>;

void add_machine_limit(Limits& limits, const fs::path& root) {
  std::ifstream facts(root / "proc/meminfo");
  std::size_t kibibytes = 0;
  for (std::string word; facts >> word;) {
    if (word == "MemAvailable:" && facts >> kibibytes) limits.push_back(kibibytes * kib);
  }
}

/// A batch system sets its limit on some ancestor of the process's own group.
void add_group_limits(Limits& limits, const fs::path& mount, fs::path group, const char* file) {
  for (group = group.relative_path();; group = group.parent_path()) {
    std::size_t bytes = 0;
    if (std::ifstream limit(mount / group / file); limit >> bytes) limits.push_back(bytes);
    if (group.empty()) return;
  }
}

}  // namespace

std::optional<std::size_t> available_memory(const fs::path& root) {
  Limits limits;
  add_machine_limit(limits, root);

  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const fs::path group = line.substr(std::min(line.find('/'), line.size()));
    if (line.starts_with("0::")) {
      add_group_limits(limits, root / "sys/fs/cgroup", group, "memory.max");
    } else if (line.find(":memory:") != std::string::npos) {
      add_group_limits(limits, root / "sys/fs/cgroup/memory", group, "memory.limit_in_bytes");
    }
  }
  if (limits.empty()) return std::nullopt;
  return std::ranges::min(limits);
}

}  // namespace openhcoll::bench
