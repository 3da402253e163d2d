#include "progress/shm/segment.hpp"

#include <fcntl.h>
#include <numa.h>
#include <numaif.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace openhcoll::shm {
namespace {

[[noreturn]] void fail(int error, const std::string& action) {
  throw std::system_error(error, std::generic_category(), action);
}

/// A preference only: where it is refused, the pages go where this thread runs.
void prefer_numa_node(std::byte* memory, std::size_t bytes, int numa_node) {
  if (numa_node < 0 || numa_available() < 0) return;
  bitmask* nodes = numa_allocate_nodemask();
  numa_bitmask_setbit(nodes, numa_node);
  mbind(memory, bytes, MPOL_PREFERRED, nodes->maskp, nodes->size + 1, 0);
  numa_free_nodemask(nodes);
}

}  // namespace

Segment::Segment(std::string name, std::size_t bytes, Role role)
    : name_(std::move(name)), bytes_(bytes) {
  const bool creates = role == Role::creator;
  file_ = shm_open(name_.c_str(), creates ? O_RDWR | O_CREAT | O_EXCL : O_RDWR, S_IRUSR | S_IWUSR);
  if (file_ < 0) fail(errno, creates ? "creating a file in /dev/shm" : "opening a peer's /dev/shm");
  owns_name_ = creates;
  try {
    map();
  } catch (const std::system_error&) {
    forget_name();
    throw;
  }
}

Segment::~Segment() {
  munmap(data_, bytes_);
  forget_name();
}

void Segment::map() {
  if (owns_name_ && ftruncate(file_, static_cast<off_t>(bytes_)) != 0) {
    fail(errno, "sizing a file in /dev/shm");
  }
  void* memory = mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0);
  if (memory == MAP_FAILED) fail(errno, "mapping a file in /dev/shm");
  data_ = static_cast<std::byte*>(memory);
}

void Segment::claim(std::size_t offset, std::size_t bytes, int numa_node) const {
  prefer_numa_node(data_ + offset, bytes, numa_node);
  int error = EINTR;
  while (error == EINTR) {
    error = posix_fallocate(file_, static_cast<off_t>(offset), static_cast<off_t>(bytes));
  }
  if (error != 0) fail(error, "reserving " + std::to_string(bytes / kib) + " KiB in /dev/shm");
}

void Segment::forget_name() {
  if (std::exchange(owns_name_, false)) shm_unlink(name_.c_str());
  if (file_ >= 0) close(std::exchange(file_, -1));
}

}  // namespace openhcoll::shm
