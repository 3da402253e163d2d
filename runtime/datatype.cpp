#include "runtime/datatype.hpp"

#include <cstring>

#include "kernels/copy.hpp"
#include "runtime/host.hpp"

namespace openhcoll {

void Elements::pack(const Host& host, std::byte* packed) const {
  const auto size = static_cast<std::size_t>(type.size);
  if (contiguous()) return copy_bytes(packed, first_byte(), bytes());
  if (type.dense == 0) return host.pack(address, count, type.host_type, packed);
  for (std::int64_t i = 0; i < count; ++i) {
    copy_bytes(packed + i * size, displaced(first_byte(), i * type.extent), size);
  }
}

void Elements::unpack(const Host& host, const std::byte* packed) const {
  const auto size = static_cast<std::size_t>(type.size);
  if (bytes() == 0) return;
  if (contiguous()) {
    std::memmove(first_byte(), packed, bytes());
  } else if (type.dense == 0) {
    host.unpack(packed, address, count, type.host_type);
  } else {
    for (std::int64_t i = 0; i < count; ++i) {
      copy_bytes(displaced(first_byte(), i * type.extent), packed + i * size, size);
    }
  }
}

}  // namespace openhcoll
