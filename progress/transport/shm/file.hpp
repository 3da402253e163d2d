// The files behind shared memory. None ever has a name, so none outlives its processes, however
// they end. Failures throw std::runtime_error.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <utility>

namespace openhcoll::shm {

/// Throws std::system_error.
[[noreturn]] void fail(int error, const std::string& action);

/// Owns a file descriptor, or none.
class File {
 public:
  struct Identity {
    dev_t device = 0;
    ino_t inode = 0;

    static Identity of(int descriptor);
    bool operator==(const Identity&) const = default;
  };

  File() = default;
  explicit File(int descriptor) : descriptor_(descriptor) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~File();

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  Identity identity() const { return Identity::of(descriptor_); }

 private:
  int descriptor_ = -1;
};

enum class Storage { dev_shm, anonymous };

/// A file of zeroes that only this user may open.
File create_nameless_file(Storage storage, std::size_t bytes);

/// Throws unless `bytes` are at most half of what is free in /dev/shm. An MPI keeps sparse files
/// there, and dies of a bus error if it finds no room for a page.
void require_room_in_dev_shm(std::size_t bytes);

}  // namespace openhcoll::shm
