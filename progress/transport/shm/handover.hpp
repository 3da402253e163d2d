// How a nameless file gets from its owner to another process of the same user on the machine:
// through a Unix socket, which needs a common network namespace, or else through /proc, which needs
// common process ids. No step waits for the other side, so the caller puts them in order:
//
//   1. The recipient opens a DescriptorListener.
//   2. The owner calls `hand_over`.
//   3. The recipient calls `DescriptorListener::collect`.
#pragma once

#include <cstdint>

#include "progress/transport/shm/file.hpp"

namespace openhcoll::shm {

/// Identifies the owner's file to its recipients. Plain data, to be exchanged.
struct DescriptorReference {
  static DescriptorReference of(int descriptor);
  static DescriptorReference of(const File& file) { return of(file.descriptor()); }

  File::Identity identity;
  pid_t process = 0;
  int descriptor = -1;
};

/// No file, with errno set, if that fails.
File open_through_proc(const DescriptorReference& reference);

/// A listening socket with an abstract name, which vanishes with it.
class DescriptorListener {
 public:
  /// `name` is random. If no socket can be had, `collect` still tries /proc.
  explicit DescriptorListener(std::uint64_t name);

  /// The referenced file and no other. Throws std::runtime_error if neither way yields it.
  File collect(const DescriptorReference& reference) const;

 private:
  File socket_;
  int error_ = 0;
};

/// Sends the descriptor to the listener, if that can be reached and belongs to this user.
void hand_over(const File& file, std::uint64_t listener);

}  // namespace openhcoll::shm
