// Long messages that go from buffer to buffer, without the slots. The sender's RTS names its
// buffer, and the receiver reads that: with plain loads if it lies in a shared heap, and otherwise
// through the kernel. A sender that has nothing else to do is asked to write a part meanwhile.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

namespace openhcoll::shm {

/// The shared heap of a process, as it is mapped into this one.
struct MappedHeap {
  std::uintptr_t address = 0;  // in its owner
  std::size_t bytes = 0;
  std::byte* mapping = nullptr;

  /// Null unless the owner's buffer lies in it.
  std::byte* find(std::uintptr_t buffer, std::size_t length) const {
    const std::size_t offset = buffer - address;
    return offset < bytes && length <= bytes - offset ? mapping + offset : nullptr;
  }
};

struct SingleCopy {
  static constexpr std::size_t never = std::numeric_limits<std::size_t>::max();

  // Through the kernel.
  std::size_t threshold = never;
  std::vector<pid_t> processes;  // by peer
  /// Told the error, the first time that the kernel forbids a read.
  std::function<void(int peer, int error)> on_refusal;
  /// A longer send of a background operation takes a single copy. Otherwise its receiver would
  /// wait for the sender's next poll to write the rest.
  std::size_t longest_left_in_slots = never;
  /// From this length on, `threshold` no longer applies.
  std::size_t ceiling = never;
  /// Whether a pushed message of those lengths takes one too, which both ranks share.
  bool is_shared = false;

  std::vector<MappedHeap> heaps;  // by peer; empty unless every peer has mapped all
  std::shared_ptr<void> mappings;
  bool senders_help = false;  // they have cores of their own
};

/// The payload of an RTS for a single copy.
struct RemoteBuffer {
  std::uintptr_t address;
  std::size_t bytes;
  bool sender_helps;
};

/// The payload of a put: the sender is to store its message from `first` on. The addresses are the
/// receiver's, for the message's first byte.
struct PutRequest {
  std::uintptr_t target = 0;
  std::uintptr_t operand = 0;  // if not 0, the message is combined with it
  std::size_t first = 0;
  std::uint8_t element = 0;
  std::uint8_t op = 0;
  bool message_is_left = false;
};

}  // namespace openhcoll::shm
