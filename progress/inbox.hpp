#pragma once

#include <memory>

#include "base/pinned.hpp"
#include "base/queue.hpp"
#include "progress/transfer.hpp"

namespace openhcoll {

/// Matches what one peer sends with the receives posted for it, in order within each tag.
/// An `Arrival` has a `tag` and a `next`.
template <typename Arrival>
class Inbox : Pinned {
  static auto has(Tag tag) {
    return [tag](const auto& item) { return item.tag == tag; };
  }

 public:
  Inbox() = default;
  ~Inbox() {
    while (const Arrival* arrival = early_.pop()) delete arrival;
  }

  bool expects_any() const { return !receives_.empty(); }
  void expect(Transfer& receive) { receives_.push(receive); }
  void stop_expecting(const Transfer& receive) { receives_.remove(receive); }

  /// The receive that the next message with this tag is for, or null.
  Transfer* receive_for(Tag tag) const { return receives_.find(has(tag)); }

  bool holds_any() const { return !early_.empty(); }
  /// Keeps what came before its receive.
  void hold(std::unique_ptr<Arrival> arrival) { early_.push(*arrival.release()); }
  const Arrival* find_held(Tag tag) const { return early_.find(has(tag)); }
  std::unique_ptr<Arrival> take_held(Tag tag) {
    return std::unique_ptr<Arrival>(early_.extract(has(tag)));
  }
  std::unique_ptr<Arrival> take_any_held() { return std::unique_ptr<Arrival>(early_.pop()); }

 private:
  Queue<Transfer> receives_;
  Queue<Arrival> early_;
};

}  // namespace openhcoll
