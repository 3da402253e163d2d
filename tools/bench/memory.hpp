#pragma once

#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>

#include "tools/bench/job.hpp"

namespace openhcoll::bench {

/// The bytes that this machine has available, or the limit of this process's control group if that
/// is less. Empty if neither is known. `root` is where to find proc/ and sys/.
std::optional<std::size_t> available_memory(const std::filesystem::path& root = "/");

/// One rank's memory for a batch of calls.
class Buffers {
 public:
  /// Makes room for any of `cells`, of which there is at least one.
  Problem allocate(std::span<const Cell> cells, const JobFacts& job);
  Bytes memory() const { return {storage_.get(), size_}; }

 private:
  std::unique_ptr<std::byte, void (*)(void*)> storage_{nullptr, std::free};
  std::size_t size_ = 0;
};

}  // namespace openhcoll::bench
