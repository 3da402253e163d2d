#pragma once

#include <chrono>
#include <functional>
#include <span>

#include "base/immovable.hpp"
#include "progress/transfer.hpp"

namespace openhcoll {

/// Carries tagged messages between this process and its peers, for all communicators. Messages
/// with one tag meet their receives in order. It is called under the engine's lock, and never
/// waits. A transfer's data may be a view, which only `copy_bytes` and `Transfer::deliver` can
/// touch.
class Transport : Immovable {
 public:
  virtual ~Transport() = default;

  /// Either may complete the transfer before it returns.
  virtual void send(Transfer& transfer) = 0;
  virtual void receive(Transfer& transfer) = 0;
  /// Moves what can move, and says whether anything did.
  virtual bool poll() = 0;

  // The fast path, as in EagerMessages. A transport without one leaves these as they are.

  virtual bool try_send(std::span<const int> /*to*/, Tag /*tag*/, ConstBytes /*message*/) {
    return false;
  }
  virtual bool try_receive(int /*from*/, Tag /*tag*/, Bytes /*into*/, const Combine& /*combine*/) {
    return false;
  }
  /// False only while more polls could make `try_receive` succeed.
  virtual bool probe(int /*from*/, Tag /*tag*/) { return true; }
};

/// When a short send that finds no room may be copied to a backlog, and so complete.
struct Buffering {
  std::chrono::nanoseconds delay{};
  /// Called before a backlog begins. It says whether polls will go on until the backlog is gone.
  std::function<bool()> may_begin;
};

/// A transport inside one node. Its peers are numbered from 0, and a send may have several.
class NodeTransport : public Transport {
 public:
  /// As in EagerMessages, after `try_receive` has failed.
  virtual bool try_receive_pieces(int from, Tag tag, Bytes& into, Combine& combine) = 0;
  virtual void allow_backlog(Buffering buffering) = 0;
  virtual bool has_backlog() const = 0;
};

}  // namespace openhcoll
