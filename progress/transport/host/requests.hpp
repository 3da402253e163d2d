// Every call of the host's point-to-point is made behind this class.
#pragma once

#include <openhcoll/openhcoll.h>

#include <deque>
#include <functional>
#include <vector>

#include "progress/transport/network.hpp"

namespace openhcoll::host {

/// Any call of the host's may run its progress, and so come back into the runtime. Therefore
/// requests are only queued under the engine's lock, and `poll` posts and tests them without it.
class Requests : Immovable {
 public:
  enum class Kind { eager_send, send, synchronous_send, receive };
  struct Post {
    Kind kind;
    int process;  // -1 receives from any
    int tag;
    Bytes data;
    std::function<void()> on_complete;  // called from `poll`, under the lock
  };

  /// Collective over the world.
  explicit Requests(const openhcoll_host& host);

  bool may_poll_in_hook() const { return messages_.callable_from_progress != 0; }
  void leave_lock_with(Network::WithoutLock without_lock) {
    without_lock_ = std::move(without_lock);
  }

  /// Requests of one kind begin in the order of these calls.
  void post(Post post);
  /// Unlike `poll`, it tests nothing, and so does not run the host's progress.
  void post_queued();
  bool poll();
  /// Cancels the receives that are left. Collective over the world.
  void close();

 private:
  bool call_host(bool tests);
  void post_from(std::size_t first_new);

  const openhcoll_messages& messages_;
  void* state_;
  Network::WithoutLock without_lock_;
  std::vector<Post> queued_;
  std::deque<Post> queued_eager_;
  int eager_posted_ = 0;
  bool is_in_host_ = false;
  // Only the thread that has set `is_in_host_` uses these two.
  std::vector<Post> posted_;
  std::vector<void*> handles_;  // one for each of `posted_`
};

}  // namespace openhcoll::host
