#pragma once

#include "algos/schedule.hpp"
#include "progress/engine/engine.hpp"

namespace openhcoll {

/// The engine's eager messages for a caller that blocks: a receive polls until its message is
/// there.
class WaitingMessages final : public EagerMessages {
 public:
  WaitingMessages(Engine& engine, Engine::Lock& held) : engine_(engine), held_(held) {}

  std::size_t try_send(std::span<const int> to, Tag tag, ConstBytes message) override {
    return engine_.try_send(to, tag, message);
  }
  bool try_receive(int from, Tag tag, Bytes into, const Combine& combine) override {
    engine_.await_message(from, tag, held_);
    return engine_.try_receive(from, tag, into, combine);
  }
  bool try_receive_pieces(int from, Tag tag, Bytes& into, Combine& combine) override {
    while (true) {
      const std::size_t missing = into.size();
      engine_.await_message(from, tag, held_);
      if (engine_.try_receive_pieces(from, tag, into, combine)) return true;
      if (into.size() == missing) return false;
    }
  }

  /// Takes the rest of a schedule, on the scheduled path if need be.
  openhcoll_status finish(Tag tag, Schedule& rest) {
    return rest.done() ? OPENHCOLL_OK : take_rest(tag, rest);
  }

 private:
  [[gnu::noinline]] openhcoll_status take_rest(Tag tag, Schedule& rest) {
    if (rest.advance(*this, tag)) return OPENHCOLL_OK;
    Operation operation(engine_, tag);
    engine_.run(operation, rest.run(operation), held_);
    return operation.truncated() ? OPENHCOLL_TRUNCATED : OPENHCOLL_OK;
  }

  Engine& engine_;
  Engine::Lock& held_;
};

}  // namespace openhcoll
