// libFuzzer's way in. scripts/fuzz builds and runs it.
#include <cstddef>
#include <cstdint>

#include "tests/fuzz/properties.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  openhcoll::testing::check_parsers_on({reinterpret_cast<const char*>(data), size});
  return 0;
}
