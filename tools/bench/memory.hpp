#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

namespace openhcoll::bench {

/// The bytes that this machine has available, or the limit of this process's control group if that
/// is less. Empty if neither is known. `root` is where to find proc/ and sys/.
std::optional<std::size_t> available_memory(const std::filesystem::path& root = "/");

}  // namespace openhcoll::bench
