// The part of the transport that makes single copies.
#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <utility>

#include "kernels/copy_loops.hpp"
#include "kernels/reduce.hpp"
#include "progress/operation.hpp"
#include "progress/transport/shm/remote_memory.hpp"
#include "progress/transport/shm/transport.hpp"

namespace openhcoll::shm {
namespace {

/// The engine's lock is held during each, for some 100 microseconds.
constexpr std::size_t longest_piece = 1 * mib;

enum CopyStage : int { through_kernel, mapped, failed };

std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

std::size_t next_piece(const Transfer& copy) {
  return std::min(copy.end - copy.moved, longest_piece);
}

/// Whether another process can find the same kernel, and apply it to any whole cache lines.
bool can_be_shared(const Reduction& reduction) {
  return !is_host_op(reduction.op) && std::has_single_bit(reduction.element_bytes);
}

/// Takes a piece that lies in a shared heap. So may the result, whose lines another rank then has
/// in its cache. A kernel's stores would fetch each of them, and a string move does not.
void deliver_mapped(Transfer& copy, ConstBytes piece) {
  const Combine& combine = copy.combine;
  if (!copy_loops.has_string_moves() || combine.reduction == nullptr ||
      !can_be_shared(*combine.reduction) || combine.operand == copy.data.data())
    return copy.deliver(piece);
  alignas(cache_line) std::array<std::byte, 8 * kib> result;
  for (std::size_t at = 0; at < piece.size(); at += result.size()) {
    const std::size_t bytes = std::min(result.size(), piece.size() - at);
    Combine of_part = combine;
    of_part.operand += copy.moved;
    of_part.apply(result.data(), &piece[at], 0, bytes);
    copy_memory(&copy.data[copy.moved], result.data(), bytes);
    copy.moved += bytes;
  }
}

}  // namespace

std::byte* Transport::in_heap_of(int peer, std::uintptr_t address, std::size_t bytes) const {
  return single_copy_.heaps.empty() ? nullptr : single_copy_.heaps[peer].find(address, bytes);
}

std::optional<RemoteBuffer> Transport::offer_single_copy(const Transfer& send) const {
  const std::size_t bytes = send.data.size();
  const bool is_left_alone = send.pending->operation().runs_in_background;
  const RemoteBuffer buffer{address_of(send.data.data()), bytes,
                            send.is_pushed && !is_left_alone && single_copy_.senders_help};
  // Shorter sends run ahead of their receivers.
  if (bytes > Sender::longest_buffered && in_heap_of(me_, buffer.address, bytes) != nullptr)
    return buffer;
  if (is_view(send.data.data()) || send.multicast_size > 1) return std::nullopt;
  const bool is_faster = bytes >= single_copy_.threshold && bytes < single_copy_.ceiling &&
                         (!send.is_pushed || (buffer.sender_helps && single_copy_.is_shared));
  if (is_faster || (is_left_alone && bytes > single_copy_.longest_left_in_slots)) return buffer;
  return std::nullopt;
}

/// False if the message has to come in pieces.
bool Transport::begin_single_copy(Transfer& receive, const RemoteBuffer& remote) {
  const std::byte* mapping = in_heap_of(receive.peer, remote.address, remote.bytes);
  // The kernel can neither combine nor unpack.
  if (mapping == nullptr && (receive.combine.reduction != nullptr || is_view(receive.data.data())))
    return false;
  if (remote.bytes > receive.data.size()) receive.pending->operation().note_truncation();
  receive.data = receive.data.first(std::min(remote.bytes, receive.data.size()));
  receive.stage = mapping != nullptr ? mapped : through_kernel;
  receive.source = mapping != nullptr ? mapping : reinterpret_cast<std::byte*>(remote.address);
  receive.end = receive.data.size();
  receive.replies_due = 1;  // this rank's own part
  if (remote.sender_helps && remote.bytes == receive.end && can_use_help(receive))
    ask_for_help(receive);
  read_a_piece(receive);
  return true;
}

/// A rank that is sending as well most likely has a peer that is receiving as well.
bool Transport::can_use_help(const Transfer& receive) const {
  if (sender_.has_unfinished()) return false;
  const auto is_mapped = [&](const std::byte* own) {
    return in_heap_of(me_, address_of(own), receive.data.size()) != nullptr;
  };
  const Combine& combine = receive.combine;
  if (combine.reduction == nullptr)
    return receive.stage == through_kernel || is_mapped(receive.data.data());
  return can_be_shared(*combine.reduction) && is_mapped(receive.data.data()) &&
         is_mapped(combine.operand);
}

/// For half of the message, or for all of it if this rank has more to do.
void Transport::ask_for_help(Transfer& receive) {
  receive.end = receive.pending->in_flight() > 1 ? 0 : round_up(receive.end / 2, cache_line);
  PutRequest request{.target = address_of(receive.data.data()), .first = receive.end};
  if (const Reduction* reduction = receive.combine.reduction) {
    request.operand = address_of(receive.combine.operand);
    request.element = reduction->element;
    request.op = reduction->op;
    request.message_is_left = receive.combine.message_side == Side::left;
  }
  ++receive.replies_due;
  listen_to(receive.peer);
  reply(receive.peer, {.tag = receive.tag, .kind = CellKind::put, .put = request});
}

void Transport::read_a_piece(Transfer& receive) {
  const ConstBytes piece(receive.source + receive.moved, next_piece(receive));
  if (receive.stage == mapped) {
    if (!piece.empty()) deliver_mapped(receive, piece);
  } else if (const int error =
                 read_remote(single_copy_.processes[receive.peer], address_of(piece.data()),
                             receive.data.subspan(receive.moved, piece.size()))) {
    const bool forbidden = error == EPERM || error == EACCES || error == ENOSYS;
    if (forbidden && single_copy_.on_refusal) {
      std::exchange(single_copy_.on_refusal, nullptr)(receive.peer, error);
    }
    return end_part(receive, false);
  } else {
    receive.moved += piece.size();
  }
  if (receive.moved != receive.end) return reads_.push(receive);
  end_part(receive, true);
}

/// If a part has failed, because the kernel refuses or the peer has died, a CTS asks for all again.
void Transport::end_part(Transfer& receive, bool has_succeeded) {
  if (!has_succeeded) receive.stage = failed;
  if (--receive.replies_due != 0) return;
  if (receive.stage == failed) {
    receive.moved = 0;
    listen_to(receive.peer);
    return reply(receive.peer, {.tag = receive.tag, .kind = CellKind::cts});
  }
  receive.moved = receive.data.size();
  sources_[receive.peer].matcher.remove_posted(receive);
  reply(receive.peer, {.tag = receive.tag, .kind = CellKind::fin, .completes = &receive});
}

/// The write is a transfer of its own, which stands for the peer's receive.
void Transport::begin_put(const Transfer& send, int peer, const PutRequest& request) {
  const std::size_t bytes = send.data.size();
  std::byte* const mapping = in_heap_of(peer, request.target, bytes);
  std::byte* target = mapping != nullptr ? mapping : reinterpret_cast<std::byte*>(request.target);
  Transfer& write = *new Transfer(*send.pending, send.tag, peer, {target, bytes});
  write.stage = mapping != nullptr ? mapped : through_kernel;
  write.source = send.data.data();
  write.moved = request.first;
  write.end = bytes;
  if (request.operand != 0) {
    write.combine = {&builtin_reductions[request.element][request.op],
                     in_heap_of(peer, request.operand, bytes),
                     request.message_is_left ? Side::left : Side::right};
  }
  writes_.push(write);
}

void Transport::write_a_piece(Transfer& write) {
  const ConstBytes piece(write.source + write.moved, next_piece(write));
  bool has_failed = false;
  if (write.stage == mapped) {
    deliver_mapped(write, piece);
  } else {
    has_failed = write_remote(single_copy_.processes[write.peer],
                              address_of(write.data.data()) + write.moved, piece) != 0;
    write.moved += piece.size();
  }
  if (!has_failed && write.moved != write.end) return writes_.push(write);
  if (has_failed) single_copy_.is_shared = false;
  reply(write.peer,
        {.tag = write.tag, .kind = has_failed ? CellKind::put_failed : CellKind::put_done});
  delete &write;
}

}  // namespace openhcoll::shm
