#include "tools/bench/memory.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "tools/bench/measure.hpp"
#include "tools/bench/workload.hpp"

namespace openhcoll::bench {
namespace {

namespace fs = std::filesystem;

using Limits = std::vector<std::size_t>;

constexpr std::size_t page = 4 * kib;

std::string in_mib(std::size_t bytes) { return std::to_string(divide_up(bytes, mib)) + " MiB"; }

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

Problem Buffers::allocate(std::span<const Cell> cells, const JobFacts& job) {
  for (const Cell& cell : cells) {
    if (!cell.fits_int(job.ranks)) {
      return cell.description() + " has more elements than an int can count: use smaller --sizes";
    }
  }
  const auto need = [&](const Cell& cell) { return Workload::bytes_per_call(cell, job.ranks); };
  const Cell& largest = *std::ranges::max_element(cells, {}, need);
  const std::size_t bytes = round_up(std::max(need(largest), batch_memory), page);
  const std::string shortage = largest.description() + " needs " + in_mib(bytes) + " per rank";

  if (const std::optional<std::size_t> available = available_memory()) {
    // The other half is for the scratch buffers of the collectives themselves.
    const std::size_t share = *available / 2 / job.ranks_on_my_machine;
    if (bytes > share) {
      return shortage + ", but rank " + std::to_string(job.rank) + "'s machine can spare " +
             in_mib(share) + " for each: use smaller --sizes";
    }
  }
  storage_.reset(static_cast<std::byte*>(std::aligned_alloc(page, bytes)));
  if (!storage_) return shortage + ", which cannot be allocated: use smaller --sizes";
  size_ = bytes;
  return std::nullopt;
}

}  // namespace openhcoll::bench
