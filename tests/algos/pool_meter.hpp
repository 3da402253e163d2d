#pragma once

#include <cstddef>
#include <functional>

namespace openhcoll::testing {

/// The most memory that the pool holds while `work` runs: scratch, frames and transfers.
std::size_t peak_pool_bytes(const std::function<void()>& work);

}  // namespace openhcoll::testing
