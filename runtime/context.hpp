#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/request.hpp"
#include "runtime/runtime.hpp"

namespace openhcoll {

/// One communicator: an identity and a count of its operations. Making one costs no message and no
/// shared resource, and its members are looked up at its first collective.
///
/// Every decision to decline rests on facts that are the same on all members.
class Context : Pinned {
 public:
  Context(Runtime& runtime, void* handle, int size, int rank, std::optional<Tag> identity)
      : runtime_(runtime),
        upcoming_tag_(identity.value_or(Tag{})),
        handle_(handle),
        size_(size),
        rank_(rank),
        identified_(identity.has_value() || size == 1) {}

  Runtime& runtime() const { return runtime_; }

  void find_members(std::vector<int> processes);

  /// Collective, unless the context has an identity or cannot be served.
  void identify();
  std::optional<Tag> derive_identity();
  std::unique_ptr<Context> duplicate(void* handle);

  openhcoll_status run(const openhcoll_collective& collective) {
    if (static_cast<unsigned>(collective.kind) < kind_count && runtime_.needs_no_guard()) {
      const PlanBook::Shortcut& open = (*shortcuts_)[OPENHCOLL_BLOCKING][collective.kind];
      if (open.route != nullptr &&
          open.route(*direct_, upcoming_tag_, collective, open.byte_limit)) {
        ++*open.calls;
        take_tag();
        return direct_->take_truncation() ? OPENHCOLL_TRUNCATED : OPENHCOLL_OK;
      }
    }
    return run_the_long_way(collective);
  }

  // A nonblocking collective and a persistent one. Null if it is declined.
  std::unique_ptr<Request> start(const openhcoll_collective& collective);
  std::unique_ptr<Request> prepare(const openhcoll_collective& collective);

 private:
  static constexpr PlanBook::Shortcuts no_shortcuts{};
  static constexpr std::uint64_t calls_per_host_turn = 1024;

  /// Calls that never have to wait still give the host a turn now and then.
  Tag take_tag() {
    const Tag taken = upcoming_tag_;
    upcoming_tag_.low = taken.of_operation(1).low;
    if ((taken.low >> Tag::stream_bits) % calls_per_host_turn == 0) runtime_.engine().drive_host();
    return taken;
  }

  openhcoll_status run_the_long_way(const openhcoll_collective& collective);
  std::optional<openhcoll_status> run_guarded(const openhcoll_collective& collective,
                                              Engine::Lock& held);
  std::unique_ptr<Request> start_directly(const openhcoll_collective& collective);
  std::unique_ptr<Request> make_request(const openhcoll_collective& collective, Form form,
                                        const PlanBook::Entry& choice);
  openhcoll_status run_in_parts(const openhcoll_collective& collective, std::size_t bytes,
                                const PlanBook::Entry& choice,
                                const std::shared_ptr<Witness>& witness);
  std::shared_ptr<Witness> witness_of(const openhcoll_collective& collective, Form form);
  const PlanBook::Entry& choose_plan(const openhcoll_collective& collective, std::size_t bytes);
  bool must_be_reproducible(const openhcoll_collective& collective) const;
  bool may_go_direct(const openhcoll_collective& collective, std::size_t bytes) const;
  void open_shortcut(Kind kind, Form form);
  bool admit(const openhcoll_collective& collective, Form form);
  const char* reason_to_decline(const openhcoll_collective& collective, Form form);
  bool can_be_served();
  /// Agreeing on an identity would wait for a peer, which a nonblocking call must not.
  bool needs_warmup(Form form) const { return !identified_ && form == OPENHCOLL_NONBLOCKING; }

  Runtime& runtime_;
  const PlanBook::Shortcuts* shortcuts_ = &no_shortcuts;
  Direct* direct_ = nullptr;
  Tag upcoming_tag_;
  std::uint64_t calls_witnessed_ = 0;
  void* handle_;
  int size_;
  int rank_;
  bool identified_;
  bool members_known_ = false;
  std::shared_ptr<Group> group_;  // null if the members cannot be served
};

}  // namespace openhcoll
