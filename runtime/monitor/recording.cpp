#include "runtime/monitor/recording.hpp"

#include <bit>
#include <numeric>
#include <utility>

#include "base/json_sum.hpp"
#include "runtime/buffers/datatype.hpp"

namespace openhcoll {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 1;
constexpr std::size_t longest_batch = 256;
constexpr std::size_t batches_skipped = 7;  // after each of the longest
/// A comparison takes about as long as a short allreduce, and so well under 1% of this.
constexpr Nanoseconds time_between_comparisons = 5'000 * microsecond;

struct Key {
  std::uint64_t kind : 5;
  std::uint64_t form : 2;
  std::uint64_t is_plain : 1;
  std::uint64_t size_class : 6;
  std::uint64_t ranks : 25;
  std::uint64_t nodes : 25;
};

/// Of one side of a call.
struct Volume {
  std::uint64_t bytes_per_block = 0;
  bool has_gaps = false;
};

Volume volume_of(const openhcoll_buffer& side, Kind kind, int blocks) {
  if (blocks == 0 || !has_counts(kind))
    return {bytes_of(side), !is_contiguous(*side.type, side.count)};
  Volume volume;
  for (int block = 0; block < blocks; ++block) {
    if (side.counts[block] == 0) continue;
    const openhcoll_datatype& type = has_types(kind) ? *side.types[block] : *side.type;
    volume.bytes_per_block += side.counts[block] * type.size;
    volume.has_gaps |= !is_contiguous(type, side.counts[block]);
  }
  volume.bytes_per_block /= blocks;
  return volume;
}

Volume volume_of(const openhcoll_collective& collective, Membership me) {
  const Kind kind = collective.kind;
  const Sides sides = sides_of(collective, me);
  const bool has_own_send_side = sides.send && !reduces(family_of(kind));
  const Volume sent =
      has_own_send_side ? volume_of(collective.send, kind, sides.send_blocks) : Volume();
  const Volume received =
      sides.receive ? volume_of(collective.receive, kind, sides.receive_blocks) : Volume();
  return {std::max(sent.bytes_per_block, received.bytes_per_block),
          sent.has_gaps || received.has_gaps};
}

}  // namespace

Recording::Entry Recording::entry_for(const openhcoll_collective& collective, Form form,
                                      Membership me, const Shape& shape) {
  const Volume volume = volume_of(collective, me);
  const bool has_users_op = reduces(family_of(collective.kind)) && is_host_op(collective.op);
  const Key key{collective.kind,
                form,
                !volume.has_gaps && !has_users_op && !me.is_inter(),
                static_cast<unsigned>(std::bit_width(volume.bytes_per_block)),
                static_cast<unsigned>(shape.ranks),
                static_cast<unsigned>(shape.nodes)};
  const auto number = std::bit_cast<std::uint64_t>(key);  // never 0, since there are ranks
  auto& [latest_number, row] = latest_[collective.kind];
  if (std::exchange(latest_number, number) != number) row = &rows_[number];
  return {row, volume.bytes_per_block};
}

void Recording::add(const Recording& other) {
  for (const auto& [key, more] : other.rows_) {
    Row& row = rows_[key];
    row = {row.calls + more.calls, row.bytes + more.bytes, row.time + more.time,
           row.compared_time + more.compared_time, row.waiting + more.waiting};
  }
}

std::string Recording::rows() const {
  Json all = Json::object();
  for (const auto& [key, row] : rows_) {
    if (row.calls == 0) continue;  // a persistent call that was never started
    const double share_waiting =
        in_seconds(row.waiting) / in_seconds(std::max<Nanoseconds>(row.compared_time, 1));
    all[std::to_string(key)] = {{"calls", row.calls},
                                {"bytes", row.bytes},
                                {"seconds", in_seconds(row.time)},
                                {"waiting_seconds", in_seconds(row.time) * share_waiting}};
  }
  return all.dump();
}

std::string Recording::as_file(const std::string& summed_rows, const JobSummary& job,
                               const RunSummary& run) {
  Json calls = Json::array();
  const Json rows = Json::parse(summed_rows);
  for (const auto& [number, sums] : rows.items()) {
    const auto key = std::bit_cast<Key>(std::stoull(number));
    Json& entry = calls.emplace_back(sums);
    entry["bytes"] = sums["bytes"].get<std::uint64_t>() / sums["calls"].get<std::uint64_t>();
    entry["collective"] = name_of(static_cast<Kind>(key.kind), static_cast<Form>(key.form));
    entry["plain"] = key.is_plain != 0;
    entry["ranks"] = std::uint64_t{key.ranks};
    entry["nodes"] = std::uint64_t{key.nodes};
  }
  return as_file_text(Json{{"recording_version", format_version},
                           {"openhcoll", OPENHCOLL_VERSION},
                           {"program", run.program},
                           {"ranks", job.ranks},
                           {"nodes", job.nodes},
                           {"seconds", run.seconds},
                           {"calls", calls}});
}

void Arrivals::add(Recording::Row& row, Nanoseconds arrival, Nanoseconds end) {
  if (calls_.size() < longest_batch) calls_.push_back({&row, arrival, end - arrival});
}

void Arrivals::compare(const Maximum& maximum) {
  if (calls_.empty()) return;
  const Nanoseconds time = now();
  const Nanoseconds origin = ranks_share_clock_ ? 0 : (last_compared_ != 0 ? last_compared_ : time);
  std::vector<Nanoseconds> latest;
  latest.reserve(calls_.size() + 1);
  for (const Call& call : calls_) latest.push_back(call.arrival - origin);
  latest.push_back(time - (last_compared_ != 0 ? last_compared_ : calls_.front().arrival));
  maximum(latest);
  last_compared_ = now();

  for (std::size_t i = 0; const auto& [row, arrival, length] : calls_) {
    row->compared_time += length;
    row->waiting += std::min(latest[i++] - (arrival - origin), length);
  }
  const std::size_t that_fit =
      (skipped_ + calls_.size()) * time_between_comparisons / (latest.back() + 1);
  batch_ = std::clamp<std::size_t>(that_fit, 1, std::min(2 * batch_, longest_batch));
  to_skip_ = batch_ == longest_batch ? batches_skipped * longest_batch : 0;
  skipped_ = 0;
  calls_.clear();
}

bool synchronises(const openhcoll_collective& collective) {
  const Kind kind = collective.kind;
  const bool needs_all_ranks =
      kind == OPENHCOLL_ALLREDUCE || kind == OPENHCOLL_ALLGATHER || kind == OPENHCOLL_ALLTOALL;
  return kind == OPENHCOLL_BARRIER || (needs_all_ranks && bytes_of(collective.receive) != 0);
}

}  // namespace openhcoll
