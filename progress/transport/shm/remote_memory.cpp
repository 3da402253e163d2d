#include "progress/transport/shm/remote_memory.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <vector>

#include "kernels/copy.hpp"

namespace openhcoll::shm {
namespace {

int copy_with(decltype(process_vm_readv) call, pid_t process, std::uintptr_t address, Bytes own) {
  while (!own.empty()) {  // one call moves under 2 GiB
    const iovec local{own.data(), own.size()};
    const iovec remote{reinterpret_cast<void*>(address), own.size()};
    const ssize_t moved = call(process, &local, 1, &remote, 1, 0);
    if (moved <= 0) return moved < 0 ? errno : EFAULT;
    address += moved;
    own = own.subspan(moved);
  }
  return 0;
}

}  // namespace

int read_remote(pid_t process, std::uintptr_t address, Bytes into) {
  return copy_with(process_vm_readv, process, address, into);
}

int write_remote(pid_t process, std::uintptr_t address, ConstBytes from) {
  return copy_with(process_vm_writev, process, address,
                   {const_cast<std::byte*>(from.data()), from.size()});
}

bool are_kernel_copies_slow() {
  using Clock = std::chrono::steady_clock;
  std::vector<std::byte> from(512 * kib);
  std::vector<std::byte> to(from.size());
  const auto shortest_time_of = [](auto copy) {
    Clock::duration shortest = Clock::duration::max();
    for (int trial = 0; trial < 4; ++trial) {
      const Clock::time_point start = Clock::now();
      copy();
      shortest = std::min(shortest, Clock::now() - start);
    }
    return shortest;
  };
  const auto address = reinterpret_cast<std::uintptr_t>(from.data());
  return shortest_time_of([&] { read_remote(getpid(), address, to); }) >
         2 * shortest_time_of([&] { copy_memory(to.data(), from); });
}

ReadProbe ReadProbe::of(const std::uint64_t& secret) {
  return {getpid(), reinterpret_cast<std::uintptr_t>(&secret), secret};
}

int ReadProbe::error() const {
  std::uint64_t found = ~value;
  const int refusal = read_remote(process, address, std::as_writable_bytes(std::span(&found, 1)));
  const bool is_another_process = refusal == EFAULT || (refusal == 0 && found != value);
  return is_another_process ? ESRCH : refusal;
}

}  // namespace openhcoll::shm
