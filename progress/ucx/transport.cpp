#include "progress/ucx/transport.hpp"

#include <cstring>
#include <utility>

#include "kernels/copy.hpp"

namespace openhcoll::ucx {
namespace {

// A sender that runs ahead would fill its peer's memory. So after this much, counting each message
// with an overhead, one send waits until the peer has caught up with it.
constexpr std::size_t most_unconfirmed_weight = 8 * mib;
constexpr std::size_t weight_of_a_message = 4 * kib;

void count_sent(Transport::Peer& to, ConstBytes message) {
  ++to.next_sent;
  to.unconfirmed_weight += message.size() + weight_of_a_message;
}

template <typename T>
T read_as(ConstBytes bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace

class Transport::Sending final : public Worker::Completion, public Pooled {
 public:
  Sending(Transport& transport, Transfer& transfer, const Header& header)
      : transport_(transport), transfer_(transfer), header_(header) {}

  ConstBytes header() const { return header_.bytes(); }

  void on_complete() override {
    transport_.finish(transfer_);
    delete this;
  }

 private:
  Transport& transport_;
  Transfer& transfer_;
  Header header_;
};

/// A send that nobody waits for.
class Transport::SendingCopy final : public Worker::Completion, public Pooled {
 public:
  SendingCopy(Transport& transport, const Header& header, ConstBytes message)
      : transport_(transport), header_(header), message_(message.size()) {
    copy_bytes(message_.data(), message);
  }

  void start(Worker::Endpoint to) {
    ++transport_.copies_in_flight_;
    transport_.worker_->send(to, header_.bytes(), message_.bytes(), false, *this);
  }

  void on_complete() override {
    --transport_.copies_in_flight_;
    delete this;
  }

 private:
  Transport& transport_;
  Header header_;
  Scratch message_;
};

class Transport::Fetching final : public Worker::Completion, public Pooled {
 public:
  Fetching(Transport& transport, Transfer& transfer, std::size_t bytes)
      : transport_(transport),
        transfer_(transfer),
        too_long_(bytes > transfer.data.size() ? bytes : 0),
        room_(bytes > transfer.data.size() ? too_long_.bytes() : transfer.make_room(bytes)) {}

  Bytes room() const { return room_; }

  void on_complete() override {
    if (too_long_.size() != 0) {
      transfer_.deliver(room_);
    } else {
      transfer_.moved += room_.size();
    }
    transport_.finish(transfer_);
    delete this;
  }

 private:
  Transport& transport_;
  Transfer& transfer_;
  Scratch too_long_;  // UCX cannot fetch part of a message
  Bytes room_;
};

Transport::Transport(std::unique_ptr<Worker> worker, int me, AddressOf address_of)
    : worker_(std::move(worker)), me_(me), address_of_(std::move(address_of)) {
  worker_->listen(*this);
}

Transport::~Transport() {
  // What is left belongs to collectives that this rank never joined.
  const auto drop = [&](const Arrival& arrival) {
    if (arrival.remote != nullptr) worker_->drop(arrival.remote);
  };
  for (auto& [process, peer] : peers_) {
    while (const std::unique_ptr<Arrival> arrival{peer.out_of_order.pop()}) drop(*arrival);
    while (const std::unique_ptr<Arrival> arrival = peer.inbox.take_any_held()) drop(*arrival);
  }
}

Worker::Endpoint Transport::connect(int process) {
  Worker::Endpoint& endpoint = peers_[process].endpoint;
  if (endpoint == nullptr) endpoint = worker_->connect(process, address_of_(process));
  return endpoint;
}

void Transport::send(Transfer& transfer) {
  ++in_flight_;
  Peer& peer = peers_[transfer.peer];
  if (peer.endpoint == nullptr) connect(transfer.peer);

  const bool confirm = !peer.takes_unconfirmed(transfer.data.size());
  auto& sending = *new Sending(*this, transfer, {transfer.tag, me_, peer.next_sent});
  count_sent(peer, transfer.data);
  if (confirm) peer.unconfirmed_weight = 0;
  worker_->send(peer.endpoint, sending.header(), transfer.data, confirm, sending);
}

bool Transport::Peer::takes_unconfirmed(std::size_t bytes) const {
  return endpoint != nullptr && (bytes == 0 || unconfirmed_weight + bytes + weight_of_a_message <=
                                                   most_unconfirmed_weight);
}

bool Transport::send_at_once(Peer& to, Tag tag, ConstBytes message) {
  const Header header{tag, me_, to.next_sent};
  if (!worker_->send_at_once(to.endpoint, header.bytes(), message)) return false;
  count_sent(to, message);
  return true;
}

void Transport::send_copy(Peer& to, Tag tag, ConstBytes message) {
  auto& sending = *new SendingCopy(*this, {tag, me_, to.next_sent}, message);
  count_sent(to, message);
  sending.start(to.endpoint);
}

void Transport::receive(Transfer& transfer) {
  ++in_flight_;
  Inbox<Arrival>& inbox = peers_[transfer.peer].inbox;
  if (std::unique_ptr<Arrival> held = inbox.take_held(transfer.tag)) {
    give(std::move(held), transfer);
    start_fetches();
  } else {
    inbox.expect(transfer);
  }
}

void Transport::on_message(ConstBytes header, ConstBytes payload) {
  const auto head = read_as<Header>(header);
  Peer& peer = peers_[head.sender];
  const bool in_order = head.number == peer.next_received && peer.out_of_order.empty();
  if (Transfer* receive = in_order ? peer.inbox.receive_for(head.tag) : nullptr) {
    ++peer.next_received;
    peer.inbox.stop_expecting(*receive);
    receive->deliver(payload);
    finish(*receive);
    return;
  }
  std::unique_ptr<Arrival> arrival(new Arrival{{}, head.tag, head.number, Scratch(payload.size())});
  copy_bytes(arrival->payload.data(), payload);
  admit(peer, std::move(arrival));
}

void Transport::on_announcement(ConstBytes header, Worker::Remote payload, std::size_t bytes) {
  const auto head = read_as<Header>(header);
  admit(peers_[head.sender],
        std::make_unique<Arrival>(Arrival{{}, head.tag, head.number, {}, payload, bytes}));
}

/// Matches or holds every arrival whose turn has come.
void Transport::admit(Peer& peer, std::unique_ptr<Arrival> arrival) {
  peer.out_of_order.push(*arrival.release());
  const auto is_next = [&](const Arrival& one) { return one.number == peer.next_received; };
  while (std::unique_ptr<Arrival> next{peer.out_of_order.extract(is_next)}) {
    ++peer.next_received;
    if (Transfer* receive = peer.inbox.receive_for(next->tag)) {
      peer.inbox.stop_expecting(*receive);
      give(std::move(next), *receive);
    } else {
      peer.inbox.hold(std::move(next));
    }
  }
}

void Transport::give(std::unique_ptr<Arrival> arrival, Transfer& receive) {
  if (arrival->remote != nullptr) {
    arrival->receive = &receive;
    to_fetch_.push(*arrival.release());  // this may be a callback, which must not call the worker
  } else {
    receive.deliver(arrival->payload.bytes());
    finish(receive);
  }
}

void Transport::start_fetches() {
  while (const std::unique_ptr<Arrival> arrival{to_fetch_.pop()}) {
    auto& fetching = *new Fetching(*this, *arrival->receive, arrival->remote_bytes);
    worker_->fetch(arrival->remote, fetching.room(), fetching);
  }
}

void Transport::finish(Transfer& transfer) {
  --in_flight_;
  transfer.complete();
}

}  // namespace openhcoll::ucx
