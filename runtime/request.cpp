#include "runtime/request.hpp"

#include "runtime/runtime.hpp"

namespace openhcoll {
namespace {

/// Only where all ranks can tell.
bool moves_nothing(Kind kind, const Call& call, int ranks) {
  if (kind == OPENHCOLL_BARRIER || block_sizes_of(kind) == BlockSizes::pairwise) return false;
  return call.bytes == 0 && call.send_blocks.largest(ranks) == 0 &&
         call.receive_blocks.largest(ranks) == 0;
}

}  // namespace

Request::Request(Runtime& runtime, std::shared_ptr<Group> group, Tag tag,
                 const openhcoll_collective& collective, const PlanBook::Entry& choice, Form form)
    : runtime_(runtime),
      group_(std::move(group)),
      choice_(choice),
      staging_(runtime.host(), collective, group_->layout.size(), group_->layout.rank()),
      operation_(runtime.engine(), tag),
      form_(form),
      moves_nothing_(moves_nothing(collective.kind, staging_.call(), group_->layout.size())) {
  staging_.call().patterns = &group_->patterns;
}

Task Request::task() {
  if (moves_nothing_) return {};
  return choice_.plan.run(Team(operation_, group_->layout), staging_.call());
}

openhcoll_status Request::run() {
  staging_.pack();
  Engine::Lock held = runtime_.engine().lock();
  runtime_.engine().run(operation_, task(), held);
  held.unlock();
  return conclude();
}

// Packing and unpacking enter the host, so they happen here and in `conclude`, on the caller's
// thread. Whatever a peer waits for in between can run on any thread.
void Request::start() {
  staging_.pack();
  const Engine::Lock held = runtime_.engine().lock();
  ++choice_.counter->calls[form_];
  ++runtime_.active_requests;
  active_ = true;
  runtime_.engine().start(operation_, task());
}

openhcoll_status Request::peek() {
  if (!active_) return outcome_;
  Engine::Lock held = runtime_.engine().lock();
  return conclude_if_done(held);
}

openhcoll_status Request::test() {
  if (!active_) return outcome_;
  Engine::Lock held = runtime_.engine().lock();
  runtime_.engine().poll();
  const openhcoll_status status = conclude_if_done(held);
  if (status == OPENHCOLL_IN_PROGRESS) runtime_.engine().drive_host();
  return status;
}

openhcoll_status Request::wait() {
  if (!active_) return outcome_;
  Engine::Lock held = runtime_.engine().lock();
  runtime_.engine().wait(operation_, held);
  return conclude_if_done(held);
}

/// Lets go of the lock.
openhcoll_status Request::conclude_if_done(Engine::Lock& held) {
  active_ = !operation_.done();
  if (!active_) --runtime_.active_requests;
  held.unlock();
  return active_ ? OPENHCOLL_IN_PROGRESS : conclude();
}

openhcoll_status Request::conclude() {
  staging_.unpack();
  const bool truncated = operation_.truncated() || staging_.truncates_own_block();
  return outcome_ = truncated ? OPENHCOLL_TRUNCATED : OPENHCOLL_OK;
}

}  // namespace openhcoll
