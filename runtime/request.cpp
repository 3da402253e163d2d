#include "runtime/request.hpp"

#include "runtime/diagnosis/witness.hpp"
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
                 const openhcoll_collective& collective, const PlanBook::Entry& choice, Form form,
                 std::shared_ptr<Witness> witness)
    : runtime_(runtime),
      group_(std::move(group)),
      choice_(choice),
      witness_(std::move(witness)),
      staging_(runtime.host(), runtime.engine(), collective, group_->layout.size(),
               group_->layout.rank()),
      operation_(runtime.engine(), tag),
      form_(form),
      moves_nothing_(moves_nothing(collective.kind, staging_.call(), group_->layout.size())) {
  staging_.call().patterns = &group_->patterns;
  if (witness_) witness_->observe(operation_);
}

Task Request::task() {
  Task work =
      moves_nothing_ ? Task() : choice_.plan.run(Team(operation_, group_->layout), staging_.call());
  if (witness_) return witness_->accompany(operation_, std::move(work));
  return work;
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
  if (witness_) witness_->begin();
  staging_.pack();
  const Engine::Lock held = runtime_.engine().lock();
  ++choice_.counter->calls[form_];
  ++runtime_.active_requests;
  unclaimed_ = true;
  active_.store(true, std::memory_order_relaxed);
  runtime_.engine().start(operation_, task(), staging_.demands());
}

openhcoll_status Request::peek() {
  if (!active()) return outcome_;
  if (!operation_.done()) {
    operation_.note_idle();
    return OPENHCOLL_IN_PROGRESS;
  }
  Engine::Lock held = runtime_.engine().lock();
  return conclude_if_done(held);
}

openhcoll_status Request::test() {
  if (!operation_.done()) runtime_.engine().try_poll();
  const openhcoll_status status = peek();
  if (status == OPENHCOLL_IN_PROGRESS) runtime_.engine().drive_host();
  return status;
}

openhcoll_status Request::wait() {
  if (!active()) return outcome_;
  Engine::Lock held = runtime_.engine().lock();
  runtime_.engine().wait(operation_, held);
  conclude_if_done(held);
  while (active()) std::this_thread::yield();  // another thread is unpacking
  return outcome_;
}

/// Lets go of the lock.
openhcoll_status Request::conclude_if_done(Engine::Lock& held) {
  const bool is_mine = operation_.done() && std::exchange(unclaimed_, false);
  if (is_mine) --runtime_.active_requests;
  held.unlock();
  if (!is_mine) return active() ? OPENHCOLL_IN_PROGRESS : outcome_;
  const openhcoll_status outcome = conclude();
  active_.store(false, std::memory_order_release);
  return outcome;
}

openhcoll_status Request::conclude() {
  if (witness_ && witness_->found_mismatch()) return outcome_ = OPENHCOLL_MISMATCH;
  staging_.unpack();
  const bool truncated = operation_.truncated() || staging_.truncates_own_block();
  return outcome_ = truncated ? OPENHCOLL_TRUNCATED : OPENHCOLL_OK;
}

}  // namespace openhcoll
