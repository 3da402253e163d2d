#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "base/bytes.hpp"
#include "base/pool.hpp"
#include "kernels/copy.hpp"
#include "kernels/reduction.hpp"
#include "progress/tag.hpp"

namespace openhcoll {

class Pending;

/// Which operand of a reduction an incoming message is.
enum class Side { left, right };

/// Asks a receive to store `message op operand` or `operand op message` in place of the message.
struct Combine {
  const Reduction* reduction = nullptr;
  const std::byte* operand = nullptr;
  Side message_side = Side::right;

  bool has_host_op() const { return reduction != nullptr && reduction->kernel == nullptr; }

  void apply(std::byte* out, const std::byte* message, std::size_t offset,
             std::size_t bytes) const {
    if (message_side == Side::left) {
      reduction->apply(out + offset, message, operand + offset, bytes);
    } else {
      reduction->apply(out + offset, operand + offset, message, bytes);
    }
  }

  /// Turns a receive into one for what follows its first `bytes`.
  void skip(Bytes& into, std::size_t bytes) {
    into = into.subspan(bytes);
    if (reduction != nullptr) operand += bytes;
  }

  /// Takes a whole message into memory, with or without a reduction.
  void store(Bytes into, const std::byte* message) const {
    if (reduction == nullptr) return copy_memory(into.data(), message, into.size());
    apply(into.data(), message, 0, into.size());
  }
};

/// One send or receive, from when a channel hands it to the point-to-point layer until
/// `complete()`.
struct Transfer : Pooled {
  Transfer(Pending& owner, Tag message_tag, int process, Bytes buffer)
      : pending(&owner), tag(message_tag), peer(process), data(buffer) {}
  /// A detached copy of a multicast, for one of its destinations.
  Transfer(const Transfer& multicast, int destination);

  Pending* pending;  // null once it is detached
  Tag tag;
  int peer;               // a world rank; the engine renumbers it for shared memory
  Bytes data;             // a send only reads it; it may be a view (kernels/packed_view.hpp)
  std::size_t moved = 0;  // bytes sent or delivered so far
  Combine combine;
  Scratch bounce_buffer;  // the message, where it cannot be combined as it arrives or is detached

  const std::byte* source = nullptr;  // of a copy, within the process or from a peer
  bool is_pushed = false;             // see Channel::push

  ScratchArray<int> multicast_list;  // the processes of a multicast, in place of `peer`
  std::size_t multicast_size = 0;

  // For the point-to-point layer's own use.
  Transfer* next = nullptr;
  Transfer* next_to_poll = nullptr;
  std::size_t end = 0;  // of the part that this process copies
  int stage = 0;
  int replies_due = 0;
  bool is_single_copy = false;

  std::span<int> destinations() {
    return multicast_size != 0 ? multicast_list.items().first(multicast_size) : std::span(&peer, 1);
  }

  /// Takes the next piece of a message. All but the last are multiples of a cache line.
  void deliver(ConstBytes piece);

  /// Where a transport may write the next `bytes` of a message itself; it then adds them to
  /// `moved`. Shorter than asked if the buffer is too small, which fails the operation.
  Bytes make_room(std::size_t bytes);

  /// Wakes whoever waits. The transfer is gone afterwards.
  void complete();

  /// Copies a send's bytes and wakes whoever waits. The transport still has to `complete` it.
  void detach();
  bool is_detached() const { return pending == nullptr; }

 private:
  std::size_t clip(std::size_t bytes) const;
};

/// A few microseconds' worth, which is as long as a peer should wait for an answer.
inline constexpr std::size_t longest_copy_at_once = 64 * kib;

/// What the fast path needs: messages that need no waiting, and no transfer.
class EagerMessages {
 public:
  /// Returns to how many of the processes it has sent, from the first on. The bytes are free again.
  virtual std::size_t try_send(std::span<const int> /*to*/, Tag /*tag*/, ConstBytes /*message*/) {
    return 0;
  }
  /// False unless the next message with this tag has arrived, in one piece and as long as `into`.
  /// `combine` has a built-in op, or none.
  virtual bool try_receive(int /*from*/, Tag /*tag*/, Bytes /*into*/, const Combine& /*combine*/) {
    return false;
  }
  /// The same for a message that may come in pieces. If it stops halfway, `into` and `combine` are
  /// left as a receive for the rest.
  virtual bool try_receive_pieces(int from, Tag tag, Bytes& into, Combine& combine) {
    return try_receive(from, tag, into, combine);
  }

 protected:
  ~EagerMessages() = default;
};

/// What moves bytes between processes: the real transports, or a simulation.
class PointToPoint : public EagerMessages {
 public:
  /// Neither waits. Either may complete the transfer before it returns.
  virtual void send(Transfer& transfer) = 0;
  virtual void receive(Transfer& transfer) = 0;

  /// A long copy within the process, which an implementation may interleave with other work.
  virtual void copy(Pending& batch, std::byte* to, ConstBytes from);

  /// Counts in `batch` until `is_done()`, which must not wait. By default it spins on that.
  virtual void poll_until(Pending& batch, std::function<bool()> is_done);

  /// Whether one send can have this process among several destinations.
  virtual bool can_multicast_to(int process) const = 0;

 protected:
  ~PointToPoint() = default;
};

}  // namespace openhcoll
