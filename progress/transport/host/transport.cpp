#include "progress/transport/host/transport.hpp"

#include <algorithm>
#include <cstring>

#include "kernels/copy.hpp"
#include "progress/transport/credits.hpp"

namespace openhcoll::host {
namespace {

constexpr int header_tag = 0;
/// Such payloads are received in the order of their headers, so they can share a tag.
constexpr int medium_tag = 1;
constexpr int first_long_tag = 2;

/// With its header, it is within the eager limit of any host, so it never holds up later headers.
constexpr std::size_t longest_short = 4 * kib - 256;
constexpr std::size_t longest_medium = 256 * kib;
constexpr std::size_t piece_bytes = 512 * kib;
constexpr int most_pieces_under_way = 4;
constexpr int most_polls_in_a_row = 4;

}  // namespace

/// Moves a payload that is not short. Its pieces go straight from or into the transfer's buffer, or
/// else one at a time through scratch.
class Transport::Pieces : public Pooled {
 public:
  static void start(Transport& transport, Transfer& transfer, const Header& header, bool sends) {
    (new Pieces(transport, transfer, header, sends))->post_more();
  }

 private:
  Pieces(Transport& transport, Transfer& transfer, const Header& header, bool sends)
      : transport_(transport),
        transfer_(transfer),
        bytes_(header.bytes),
        tag_(header.payload_tag),
        sends_(sends),
        count_(std::max<std::size_t>(divide_up(bytes_, piece_bytes), 1)) {
    if (is_view(transfer.data.data()) || bytes_ > transfer.data.size()) {
      scratch_ = Scratch(std::clamp<std::size_t>(bytes_, 1, piece_bytes));
    } else {
      whole_ = sends ? transfer.data : transfer.make_room(bytes_);
    }
  }

  bool is_direct() const { return scratch_.size() == 0; }
  std::size_t length_of(std::size_t piece) const {
    return std::min(piece_bytes, bytes_ - piece * piece_bytes);
  }

  void post_more() {
    for (; posted_ < std::min(count_, done_ + (is_direct() ? most_pieces_under_way : 1));
         ++posted_) {
      const std::size_t offset = posted_ * piece_bytes;
      const Bytes piece(is_direct() ? whole_.data() + offset : scratch_.data(), length_of(posted_));
      if (sends_ && !is_direct())
        copy_bytes(piece.data(), transfer_.data.data() + offset, piece.size());
      // The tag is free again only when the last piece has met its receive.
      const bool is_synchronous = tag_ != medium_tag && posted_ + 1 == count_;
      const Requests::Kind sending =
          is_synchronous ? Requests::Kind::synchronous_send : Requests::Kind::send;
      transport_.requests_.post({sends_ ? sending : Requests::Kind::receive, transfer_.peer, tag_,
                                 piece, [this] { on_piece(); }});
    }
  }

  void on_piece() {
    if (!sends_ && !is_direct()) transfer_.deliver(scratch_.bytes().first(length_of(done_)));
    if (++done_ < count_) return post_more();
    if (!sends_ && is_direct()) transfer_.moved += bytes_;
    if (sends_ && tag_ != medium_tag) transport_.peers_[transfer_.peer].free_tags.push_back(tag_);
    transport_.end_step_of(transfer_);
    delete this;
  }

  Transport& transport_;
  Transfer& transfer_;
  std::size_t bytes_;
  int tag_;
  bool sends_;
  std::size_t count_;
  std::size_t posted_ = 0;
  std::size_t done_ = 0;
  Bytes whole_;
  Scratch scratch_;
};

Transport::Transport(const openhcoll_host& host, int me)
    : requests_(host), me_(me), incoming_(sizeof(Header) + longest_short) {
  post_header_receive();
}

// What one poll completes often leads to a new request, which should not wait for the next.
bool Transport::poll() {
  int polls = 0;
  while (polls < most_polls_in_a_row && in_flight_ != 0 && requests_.poll()) ++polls;
  return polls != 0;
}

int Transport::Peer::take_tag() {
  if (free_tags.empty()) return first_long_tag + tags_made++;
  const int tag = free_tags.back();
  free_tags.pop_back();
  return tag;
}

/// Returns its tag, or 0 if none is due.
int Transport::ask_for_acknowledgement(Transfer& send) {
  Peer& to = peers_[send.peer];
  to.credits_used += send.data.size() + credits_per_message;
  if (to.credits_used < credits_per_acknowledgement) return 0;
  to.credits_used = 0;
  const int tag = to.take_tag();
  Transfer* held_back = ++to.acknowledgements_due > most_acknowledgements_due ? &send : nullptr;
  if (held_back != nullptr) ++send.replies_due;
  requests_.post(
      {Requests::Kind::synchronous_send, send.peer, tag, {}, [this, &to, tag, held_back] {
         --to.acknowledgements_due;
         to.free_tags.push_back(tag);
         if (held_back != nullptr) end_step_of(*held_back);
       }});
  return tag;
}

void Transport::acknowledge(const Header& header, Transfer& receive) {
  if (header.acknowledgement_tag == 0) return;
  ++receive.replies_due;
  requests_.post(
      {Requests::Kind::receive, header.sender, header.acknowledgement_tag, {}, [this, &receive] {
         end_step_of(receive);
       }});
}

void Transport::send(Transfer& transfer) {
  ++in_flight_;
  const std::size_t bytes = transfer.data.size();
  transfer.replies_due = bytes <= longest_short ? 1 : 2;
  Header header{transfer.tag, bytes, me_, bytes <= longest_short ? header_tag : medium_tag};
  if (bytes > longest_medium) {
    header.payload_tag = peers_[transfer.peer].take_tag();
  } else {
    header.acknowledgement_tag = ask_for_acknowledgement(transfer);
  }
  const bool is_short = header.payload_tag == header_tag;
  Scratch& message = transfer.bounce_buffer =
      Scratch(sizeof header + (is_short ? header.bytes : 0));
  std::memcpy(message.data(), &header, sizeof header);
  if (is_short) copy_bytes(message.data() + sizeof header, transfer.data);
  requests_.post(
      {Requests::Kind::eager_send, transfer.peer, header_tag, message.bytes(), [this, &transfer] {
         transfer.bounce_buffer = {};  // or it would be taken for an operand
         end_step_of(transfer);
       }});
  if (!is_short) Pieces::start(*this, transfer, header, true);
}

void Transport::receive(Transfer& transfer) {
  ++in_flight_;
  transfer.replies_due = 1;
  Matcher<Unexpected>& matcher = peers_[transfer.peer].matcher;
  std::unique_ptr<Unexpected> unexpected = matcher.take_unexpected(transfer.tag);
  if (!unexpected) return matcher.expect(transfer);
  acknowledge(unexpected->header, transfer);
  if (unexpected->header.payload_tag >= first_long_tag)
    return Pieces::start(*this, transfer, unexpected->header, false);
  if (unexpected->has_arrived) return deliver(unexpected->payload.bytes(), transfer);
  unexpected.release()->receive = &transfer;  // its request deletes it
}

void Transport::post_header_receive() {
  requests_.post(
      {Requests::Kind::receive, -1, header_tag, incoming_.bytes(), [this] { on_header(); }});
}

void Transport::on_header() {
  Header header{};
  std::memcpy(&header, incoming_.data(), sizeof header);
  const bool is_short = header.payload_tag == header_tag;
  const ConstBytes payload = incoming_.bytes().subspan(sizeof header, is_short ? header.bytes : 0);
  Matcher<Unexpected>& matcher = peers_[header.sender].matcher;
  if (Transfer* receive = matcher.receive_for(header.tag)) {
    matcher.remove_posted(*receive);
    acknowledge(header, *receive);
    is_short ? deliver(payload, *receive) : Pieces::start(*this, *receive, header, false);
  } else {
    keep_unexpected(header, payload);
  }
  post_header_receive();
}

void Transport::keep_unexpected(const Header& header, ConstBytes short_payload) {
  const bool is_long = header.payload_tag >= first_long_tag;
  auto* unexpected = new Unexpected{{}, header.tag, header, Scratch(is_long ? 0 : header.bytes)};
  peers_[header.sender].matcher.add_unexpected(std::unique_ptr<Unexpected>(unexpected));
  copy_bytes(unexpected->payload.data(), short_payload);
  if (header.payload_tag != medium_tag) return;
  unexpected->has_arrived = false;
  requests_.post({Requests::Kind::receive, header.sender, medium_tag, unexpected->payload.bytes(),
                  [this, unexpected] {
                    unexpected->has_arrived = true;
                    if (unexpected->receive == nullptr) return;
                    deliver(unexpected->payload.bytes(), *unexpected->receive);
                    delete unexpected;
                  }});
}

void Transport::deliver(ConstBytes payload, Transfer& receive) {
  receive.deliver(payload);
  end_step_of(receive);
}

void Transport::end_step_of(Transfer& transfer) {
  if (--transfer.replies_due != 0) return;
  --in_flight_;
  transfer.complete();
}

}  // namespace openhcoll::host
