#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <unordered_map>

#include "progress/inbox.hpp"
#include "progress/transfer.hpp"
#include "progress/ucx/worker.hpp"

namespace openhcoll::ucx {

/// Tagged messages between any two processes, as UCX active messages. We match them ourselves: our
/// tags are wider than UCX's, and an incoming message can be reduced straight from UCX's buffer.
/// Connections are made on first use and shared by all communicators.
class Transport final : Worker::Listener, Pinned {
 public:
  using AddressOf = std::function<const std::byte*(int process)>;

  Transport(std::unique_ptr<Worker> worker, int me, AddressOf address_of);
  ~Transport();

  /// Throws if UCX has no way to reach the process. A send connects by itself.
  Worker::Endpoint connect(int process);

  void send(Transfer& transfer);
  void receive(Transfer& transfer);

  /// Polling costs a system call over TCP, so it is worth asking first.
  bool has_transfers() const { return in_flight_ != 0 || is_sending_copies(); }
  bool poll() {
    const bool moved = worker_->poll();
    if (!to_fetch_.empty()) start_fetches();
    return moved;
  }

  /// For what concerns connections, and not messages.
  const std::shared_ptr<Worker>& worker() const { return worker_; }
  void disconnect() { worker_->disconnect(); }

  // The direct path, for use between polls.

  struct Arrival : Pooled {
    Tag tag;
    std::uint32_t number = 0;
    Scratch payload;
    Worker::Remote remote = nullptr;  // in place of the payload
    std::size_t remote_bytes = 0;
    Transfer* receive = nullptr;  // once matched
    Arrival* next = nullptr;

    bool is_whole(std::size_t bytes) const { return remote == nullptr && payload.size() == bytes; }
  };
  /// Numbers wrap around. They do so early in every job, so that every test crosses that point.
  static constexpr std::uint32_t first_number = -20;
  struct Peer {
    Worker::Endpoint endpoint = nullptr;
    std::uint32_t next_sent = first_number;
    std::uint32_t next_received = first_number;
    std::size_t unconfirmed_weight = 0;
    Inbox<Arrival> inbox;
    Queue<Arrival> out_of_order;

    /// Whether it is connected, and a message of this length need not wait for its receiver.
    bool takes_unconfirmed(std::size_t bytes) const;
  };

  /// It lasts as long as the transport.
  Peer& peer(int process) { return peers_[process]; }

  // Both are for a peer that `takes_unconfirmed` the message, whose bytes are free afterwards.
  /// False, with nothing sent, unless UCX can take it on the spot.
  bool send_at_once(Peer& to, Tag tag, ConstBytes message);
  void send_copy(Peer& to, Tag tag, ConstBytes message);
  bool is_sending_copies() const { return copies_in_flight_ != 0; }

 private:
  struct Header {
    Tag tag;
    std::int32_t sender;
    std::uint32_t number;  // in the sender's sequence to us: UCX promises no order

    ConstBytes bytes() const { return std::as_bytes(std::span(this, 1)); }
  };
  class Sending;
  class SendingCopy;
  class Fetching;

  void on_message(ConstBytes header, ConstBytes payload) override;
  void on_announcement(ConstBytes header, Worker::Remote payload, std::size_t bytes) override;
  void admit(Peer& peer, std::unique_ptr<Arrival> arrival);
  void give(std::unique_ptr<Arrival> arrival, Transfer& receive);
  void start_fetches();
  void finish(Transfer& transfer);

  std::shared_ptr<Worker> worker_;
  int me_;
  AddressOf address_of_;
  std::unordered_map<int, Peer> peers_;
  Queue<Arrival> to_fetch_;
  int in_flight_ = 0;
  int copies_in_flight_ = 0;
};

}  // namespace openhcoll::ucx
