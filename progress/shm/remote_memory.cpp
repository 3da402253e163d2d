#include "progress/shm/remote_memory.hpp"

#include <sys/uio.h>
#include <unistd.h>

namespace openhcoll::shm {

bool read_remote(pid_t process, std::uintptr_t address, Bytes into) {
  while (!into.empty()) {  // one call moves under 2 GiB
    const iovec local{into.data(), into.size()};
    const iovec remote{reinterpret_cast<void*>(address), into.size()};
    const ssize_t moved = process_vm_readv(process, &local, 1, &remote, 1, 0);
    if (moved <= 0) return false;
    address += moved;
    into = into.subspan(moved);
  }
  return true;
}

ReadProbe ReadProbe::of(const std::uint64_t& secret) {
  return {getpid(), reinterpret_cast<std::uintptr_t>(&secret), secret};
}

bool ReadProbe::succeeds() const {
  std::uint64_t found = ~value;
  return read_remote(process, address, std::as_writable_bytes(std::span(&found, 1))) &&
         found == value;
}

}  // namespace openhcoll::shm
