#include "progress/transport/host/requests.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <stdexcept>

namespace openhcoll::host {
namespace {

/// Hosts take quadratic time over sends that pile up. Only eager ones may be held back: they end
/// without a receive, so they cannot wait for one that is queued behind them.
constexpr int most_eager_sends_posted = 256;

void check(int code, const char* action) {
  if (code == 0) return;
  throw std::runtime_error(std::string(action) + " the host's messages failed with code " +
                           std::to_string(code));
}

}  // namespace

Requests::Requests(const openhcoll_host& host) : messages_(*host.messages), state_(host.state) {
  check(messages_.open(state_), "opening");
}

void Requests::post(Post post) {
  if (post.kind == Kind::eager_send) return queued_eager_.push_back(std::move(post));
  queued_.push_back(std::move(post));
}

/// False if a thread is in the host already.
bool Requests::call_host(bool tests) {
  if (is_in_host_) return false;
  is_in_host_ = true;
  const std::size_t first_new = posted_.size();
  std::ranges::move(queued_, std::back_inserter(posted_));
  queued_.clear();
  for (; !queued_eager_.empty() && eager_posted_ < most_eager_sends_posted; ++eager_posted_) {
    posted_.push_back(std::move(queued_eager_.front()));
    queued_eager_.pop_front();
  }
  without_lock_([&] {
    post_from(first_new);
    if (!tests) return;
    check(messages_.test(state_, static_cast<int>(handles_.size()), handles_.data()), "testing");
  });
  is_in_host_ = false;
  return true;
}

void Requests::post_queued() {
  if (!queued_.empty() || !queued_eager_.empty()) call_host(false);
}

bool Requests::poll() {
  if (!call_host(true)) return false;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < posted_.size(); ++i) {
    if (handles_[i] == nullptr) {
      if (posted_[i].kind == Kind::eager_send) --eager_posted_;
      posted_[i].on_complete();
    } else {
      std::swap(posted_[kept], posted_[i]);
      handles_[kept++] = handles_[i];
    }
  }
  const bool moved = kept != posted_.size();
  posted_.resize(kept);
  handles_.resize(kept);
  return moved;
}

void Requests::post_from(std::size_t first_new) {
  for (const Post& post : std::span(posted_).subspan(first_new)) {
    const auto bytes = static_cast<int>(post.data.size());
    void** const handle = &handles_.emplace_back();
    if (post.kind == Kind::receive) {
      check(messages_.receive(state_, post.data.data(), bytes, post.process, post.tag, handle),
            "receiving");
    } else {
      check(messages_.send(state_, post.data.data(), bytes, post.process, post.tag,
                           post.kind == Kind::synchronous_send ? 1 : 0, handle),
            "sending");
    }
  }
}

// The last acknowledgements may still be on their way.
void Requests::close() {
  const auto is_send = [](const Post& post) { return post.kind != Kind::receive; };
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (std::ranges::any_of(posted_, is_send) && std::chrono::steady_clock::now() < deadline)
    poll();
  is_in_host_ = true;
  without_lock_([&] {
    for (std::size_t i = 0; i < posted_.size(); ++i) {
      if (posted_[i].kind == Kind::receive) messages_.cancel(state_, handles_[i]);
    }
    messages_.close(state_);
  });
}

}  // namespace openhcoll::host
