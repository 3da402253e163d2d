#include "tests/support/simulation.hpp"

#include <algorithm>
#include <deque>
#include <memory>
#include <unordered_map>

#include "tests/support/random.hpp"

namespace openhcoll::testing {
namespace {

struct Message {
  Transfer* send;  // null once it has completed and left a copy
  std::vector<int> destinations;
  std::vector<std::byte> copy;
  std::size_t receives_posted = 0;
  std::size_t deliveries_due = 0;
};

/// What travels from one process to another under one tag.
struct Lane {
  std::deque<std::shared_ptr<Message>> messages;
  std::deque<Transfer*> receives;
};

class Simulation {
 public:
  Simulation(const std::vector<int>& node_of_process, std::uint64_t seed)
      : node_of_(node_of_process), random_(seed), sends_may_be_eager_(seed % 2 == 1) {
    for (int process = 0; process < std::ssize(node_of_); ++process) {
      processes_.push_back(std::make_unique<Process>(*this, process));
    }
  }

  Traffic run(const std::function<Task(int, Operation&)>& task_of) {
    for (const auto& process : processes_) {
      events_.emplace_back(
          [&] { process->operation.start(task_of(process->id, process->operation)); });
    }
    while (!events_.empty()) {
      std::swap(events_[random_.below(events_.size())], events_.back());
      const std::function<void()> event = std::move(events_.back());
      events_.pop_back();
      event();
    }
    for (const auto& process : processes_) {
      if (!process->operation.done()) fail("deadlock: rank " + std::to_string(process->id));
    }
    for (const auto& [key, lane] : lanes_) {
      if (!lane.messages.empty()) fail("a message was never received");
    }
    return traffic_;
  }

 private:
  struct Process final : Fabric {
    Process(Simulation& owner, int process) : simulation(owner), id(process) {}
    void send(Transfer& transfer) override { simulation.post_send(*this, transfer); }
    void receive(Transfer& transfer) override { simulation.post_receive(*this, transfer); }
    bool can_multicast_to(int other) const override {
      return simulation.node_of_[other] == simulation.node_of_[id];
    }

    Simulation& simulation;
    int id;
    int in_flight = 0;
    Operation operation{*this, Tag{}};
  };

  Lane& lane(int from, int to, Tag tag) {
    return lanes_[(tag.low * processes_.size() + from) * processes_.size() + to];
  }

  void post_send(Process& sender, Transfer& transfer) {
    ++sender.in_flight;
    const std::span<const int> to = transfer.destinations();
    const auto message =
        std::make_shared<Message>(Message{&transfer, {to.begin(), to.end()}, {}, 0, to.size()});
    const Tag tag = transfer.tag;
    for (const int destination : to) {
      count(sender.id, destination, transfer.data.size());
      Lane& path = lane(sender.id, destination, tag);
      if (path.receives.size() > path.messages.size()) ++message->receives_posted;
      path.messages.push_back(message);
    }
    if (sends_may_be_eager_ && random_.below(2) == 0) {
      message->copy.assign(transfer.data.begin(), transfer.data.end());
      message->send = nullptr;
      finish(sender, transfer);
    }
    for (const int destination : message->destinations) schedule(sender.id, destination, tag);
  }

  void post_receive(Process& receiver, Transfer& transfer) {
    ++receiver.in_flight;
    Lane& path = lane(transfer.peer, receiver.id, transfer.tag);
    path.receives.push_back(&transfer);
    if (path.receives.size() > path.messages.size()) return;
    Message& message = *path.messages[path.receives.size() - 1];
    ++message.receives_posted;
    for (const int to : message.destinations) schedule(transfer.peer, to, transfer.tag);
  }

  void schedule(int from, int to, Tag tag) {
    events_.emplace_back([=, this] { deliver_next(from, to, tag); });
  }

  void deliver_next(int from, int to, Tag tag) {
    Lane& path = lane(from, to, tag);
    if (path.messages.empty() || path.receives.empty()) return;
    const std::shared_ptr<Message> message = path.messages.front();
    if (message->send != nullptr && message->receives_posted < message->destinations.size()) return;
    Transfer& receive = *path.receives.front();
    path.messages.pop_front();
    path.receives.pop_front();
    if (!path.messages.empty()) schedule(from, to, tag);

    ConstBytes bytes = message->send != nullptr ? message->send->data : Bytes(message->copy);
    if (bytes.size() != receive.data.size()) {
      fail("rank " + std::to_string(from) + " sent " + std::to_string(bytes.size()) +
           " bytes and rank " + std::to_string(to) + " expected " +
           std::to_string(receive.data.size()));
    }
    const std::size_t first_piece = random_.below(bytes.size() / cache_line + 1) * cache_line;
    if (first_piece != 0 && first_piece != bytes.size()) {
      receive.deliver(bytes.first(first_piece));
      bytes = bytes.subspan(first_piece);
    }
    receive.deliver(bytes);
    finish(*processes_[to], receive);
    if (--message->deliveries_due == 0 && message->send != nullptr) {
      finish(*processes_[from], *message->send);
    }
  }

  void finish(Process& process, Transfer& transfer) {
    --process.in_flight;
    transfer.complete();
    events_.emplace_back([&process, this] {
      process.operation.advance();
      if (process.operation.done() && process.in_flight != 0) {
        fail("rank " + std::to_string(process.id) + " finished with transfers in flight");
        events_.clear();
      }
    });
  }

  void count(int from, int to, std::size_t bytes) {
    ++traffic_.messages;
    if (node_of_[from] == node_of_[to]) return;
    ++traffic_.messages_between_nodes;
    traffic_.bytes_between_nodes += bytes;
  }

  void fail(const std::string& why) {
    if (traffic_.failure.empty()) traffic_.failure = why;
  }

  const std::vector<int>& node_of_;
  Random random_;
  bool sends_may_be_eager_;
  std::vector<std::unique_ptr<Process>> processes_;
  std::unordered_map<std::uint64_t, Lane> lanes_;
  std::vector<std::function<void()>> events_;
  Traffic traffic_;
};

}  // namespace

Traffic simulate(const std::vector<int>& node_of_process, std::uint64_t seed,
                 const std::function<Task(int process, Operation&)>& task_of) {
  return Simulation(node_of_process, seed).run(task_of);
}

}  // namespace openhcoll::testing
