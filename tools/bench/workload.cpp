#include "tools/bench/workload.hpp"

#include <algorithm>
#include <cstring>
#include <sstream>

namespace openhcoll::bench {
namespace {

constexpr std::size_t least_elements_per_copy = 1000;
/// A float holds every integer up to here.
constexpr std::uint64_t largest_exact = 1 << 24;
/// With more factors than this, a product would overflow and band and bor would become constant.
constexpr std::uint64_t most_factors = 4;
constexpr int poison_byte = 0xa5;

std::uint64_t mix(std::uint64_t key, std::uint64_t more) {
  key = (key ^ (key >> 29)) * 0x9e3779b97f4a7c15 + more + 1;
  key = (key ^ (key >> 32)) * 0xd6e8feb86659fd93;
  return key ^ (key >> 32);
}

std::int64_t apply(Op op, std::int64_t left, std::int64_t right) {
  switch (op) {
    case Op::sum: return left + right;
    case Op::prod: return left * right;
    case Op::min: return std::min(left, right);
    case Op::max: return std::max(left, right);
    case Op::band: return left & right;
    case Op::bor: return left | right;
    case Op::bxor: return left ^ right;
  }
  return 0;
}

/// Calls `action` with a value of the C++ type that `type` stands for.
template <typename Action>
void with_type(Type type, Action action) {
  switch (type) {
    case Type::int32: return action(std::int32_t{});
    case Type::int64: return action(std::int64_t{});
    case Type::float32: return action(float{});
    case Type::float64: return action(double{});
    case Type::byte: return action(std::uint8_t{});
  }
}

void store(Type type, std::int64_t value, std::byte* element) {
  with_type(type, [&]<typename T>(T typed) {
    typed = static_cast<T>(value);
    std::memcpy(element, &typed, sizeof typed);
  });
}

std::string shown(Type type, const std::byte* element) {
  std::ostringstream text;
  text.precision(17);
  with_type(type, [&](auto typed) {
    std::memcpy(&typed, element, sizeof typed);
    text << +typed;
  });
  return text.str();
}

std::size_t buffer_bytes(const Cell& cell, int blocks) {
  return round_up(std::max<std::size_t>(cell.bytes * blocks, 1), cache_line);
}

}  // namespace

std::size_t Workload::bytes_per_call(const Cell& cell, int ranks) {
  return buffer_bytes(cell, cell.blocks_sent(ranks)) +
         buffer_bytes(cell, cell.blocks_received(ranks));
}

Workload::Workload(const Cell& cell, int rank, int ranks, Bytes memory, DataPattern pattern)
    : cell_(cell),
      rank_(rank),
      ranks_(ranks),
      memory_(memory),
      fills_(pattern.seed),
      period_bytes_(std::min(cell.count(), pattern.period_elements) * size_of(cell.type)),
      period_(std::min(cell.count(), round_up(least_elements_per_copy, pattern.period_elements)) *
              size_of(cell.type)) {}

std::span<const CallArguments> Workload::arrange(int count, int first_root) {
  calls_.clear();
  for (int call = 0; call < count; ++call) {
    std::byte* send = memory_.data() + call * bytes_per_call(cell_, ranks_);
    std::byte* receive = send + buffer_bytes(cell_, cell_.blocks_sent(ranks_));
    calls_.push_back({send, receive, (first_root + call) % ranks_});
  }
  return calls_;
}

void Workload::refill() {
  ++fills_;
  const Family family = cell_.collective.family();
  for (std::size_t call = 0; call < calls_.size(); ++call) {
    const auto [send, receive, root] = calls_[call];
    std::memset(receive, poison_byte, cell_.bytes * cell_.blocks_received(ranks_));
    if (family == Family::bcast && root == rank_) write_block(receive, call, 0);
    if (family == Family::scatter && root != rank_) continue;
    for (int block = 0; block < cell_.blocks_sent(ranks_); ++block) {
      write_block(send + block * cell_.bytes, call, block);
    }
  }
}

void Workload::read_result(const CallArguments& call) const {
  for (int block = 0; block < cell_.blocks_received(ranks_); ++block) {
    if (!origin_of_received(block, call.root)) continue;
    const volatile std::byte* first = call.receive + block * cell_.bytes;
    for (std::size_t at = 0; at < cell_.bytes; at += cache_line)
      static_cast<void>(std::byte{first[at]});
  }
}

std::optional<std::string> Workload::find_wrong_element() {
  for (std::size_t call = 0; call < calls_.size(); ++call) {
    for (int block = 0; block < cell_.blocks_received(ranks_); ++block) {
      const std::optional<Origin> origin = origin_of_received(block, calls_[call].root);
      if (!origin) continue;
      if (auto wrong = check_block(call, block, *origin)) return wrong;
    }
  }
  return std::nullopt;
}

std::optional<Workload::Origin> Workload::origin_of_received(int block, int root) const {
  const auto only_if = [](bool defined, Origin origin) {
    return defined ? std::optional(origin) : std::nullopt;
  };
  switch (cell_.collective.family()) {
    case Family::barrier: return std::nullopt;
    case Family::bcast: return Origin{root, root + 1, 0};
    case Family::reduce: return only_if(rank_ == root, {0, ranks_, 0});
    case Family::allreduce: return Origin{0, ranks_, 0};
    case Family::gather: return only_if(rank_ == root, {block, block + 1, 0});
    case Family::scatter: return Origin{root, root + 1, rank_};
    case Family::allgather: return Origin{block, block + 1, 0};
    case Family::alltoall: return Origin{block, block + 1, rank_};
    case Family::reduce_scatter: return Origin{0, ranks_, rank_};
    case Family::neighbor: {
      const int from = (rank_ + (block == 0 ? ranks_ - 1 : 1)) % ranks_;
      const bool gathers = cell_.collective.kind <= OPENHCOLL_NEIGHBOR_ALLGATHERV;
      return Origin{from, from + 1, gathers ? 0 : block};
    }
    case Family::scan:
      if (cell_.collective.kind == OPENHCOLL_EXSCAN) return only_if(rank_ != 0, {0, rank_, 0});
      return Origin{0, rank_ + 1, 0};
  }
  return std::nullopt;
}

std::int64_t Workload::input(std::uint64_t element_key, int rank) const {
  const std::uint64_t random = mix(element_key, rank);
  if (cell_.type == Type::byte) return static_cast<std::uint8_t>(random);

  const auto nonzero_up_to = [&](std::uint64_t limit) {
    const auto magnitude = static_cast<std::int64_t>((random >> 1) % limit + 1);
    return random % 2 == 0 ? magnitude : -magnitude;
  };
  const auto is_factor = [&] { return (element_key % ranks_ + rank) % ranks_ < most_factors; };
  switch (cell_.op) {
    case Op::prod: return is_factor() ? nonzero_up_to(64) : 1;  // 64^4 is `largest_exact`
    case Op::band: return is_factor() ? nonzero_up_to(largest_exact) : -1;
    case Op::bor: return is_factor() ? nonzero_up_to(largest_exact) : 0;
    default: return nonzero_up_to(largest_exact / ranks_);
  }
}

ConstBytes Workload::period_of(std::size_t call, const Origin& origin) {
  const std::uint64_t block_key = mix(mix(fills_, call), origin.block);
  const std::size_t element_bytes = size_of(cell_.type);
  for (std::size_t offset = 0; offset < period_bytes_; offset += element_bytes) {
    const std::uint64_t element_key = mix(block_key, offset);
    std::int64_t value = input(element_key, origin.first);
    for (int rank = origin.first + 1; rank < origin.end; ++rank) {
      value = apply(cell_.op, value, input(element_key, rank));
    }
    store(cell_.type, value, &period_[offset]);
  }
  for (std::size_t done = period_bytes_; done < period_.size(); done *= 2) {
    std::memcpy(&period_[done], period_.data(), std::min(done, period_.size() - done));
  }
  return period_;
}

void Workload::write_block(std::byte* target, std::size_t call, int block) {
  const ConstBytes period = period_of(call, {rank_, rank_ + 1, block});
  for (std::size_t done = 0; done < cell_.bytes; done += period.size()) {
    std::memcpy(target + done, period.data(), std::min(period.size(), cell_.bytes - done));
  }
}

std::optional<std::string> Workload::check_block(std::size_t call, int block,
                                                 const Origin& origin) {
  const ConstBytes period = period_of(call, origin);
  for (std::size_t done = 0; done < cell_.bytes; done += period.size()) {
    const std::size_t start = block * cell_.bytes + done;
    const ConstBytes got(calls_[call].receive + start, std::min(period.size(), cell_.bytes - done));
    if (std::memcmp(got.data(), period.data(), got.size()) == 0) continue;

    const std::size_t element_bytes = size_of(cell_.type);
    const std::size_t wrong_byte = std::ranges::mismatch(got, period).in1 - got.begin();
    const std::size_t offset = wrong_byte - wrong_byte % element_bytes;
    std::string text = "element " + std::to_string((start + offset) / element_bytes) + " is " +
                       shown(cell_.type, &got[offset]) + ", not " +
                       shown(cell_.type, &period[offset]);
    if (has_root(cell_.collective.family())) {
      text += " (root " + std::to_string(calls_[call].root) + ")";
    }
    return text;
  }
  return std::nullopt;
}

}  // namespace openhcoll::bench
