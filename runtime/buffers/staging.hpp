#pragma once

#include <optional>

#include "algos/call.hpp"
#include "algos/plan.hpp"
#include "base/immovable.hpp"
#include "base/pool.hpp"
#include "kernels/packed_view.hpp"
#include "runtime/buffers/arguments.hpp"
#include "runtime/buffers/datatype.hpp"
#include "runtime/buffers/short_packing.hpp"
#include "runtime/buffers/user_op.hpp"

namespace openhcoll {

/// The size that rules choose by. It is the same on all ranks.
std::size_t selection_bytes(const openhcoll_collective& collective, Membership me);

Traits traits_of(const openhcoll_collective& collective, Form form);

/// Whether any of a checked collective's data lies on a GPU.
bool uses_device_memory(const openhcoll_collective& collective, Membership me);

/// Turns a checked collective into a Call on plain bytes. Contiguous data in host memory is used
/// where it lies. Other data becomes a view if it is long, and is packed into scratch if it is
/// short or only the host can pack it. Each rank decides that alone: its peers see the same bytes.
class Staging : Immovable {
 public:
  Staging(const Host& host, Engine& engine, const openhcoll_collective& collective, Membership me);

  Call& call() { return call_; }
  bool calls_host() const { return user_op_.has_value(); }
  bool has_view() const { return view_ != nullptr; }
  Engine::Demands demands() const;

  /// Before each run, and after it. Both may call the host MPI.
  void pack() const {
    for (const Stage& stage : to_pack_) stage.elements.pack(host_, stage.packed);
  }
  void unpack() const {
    for (const Stage& stage : to_unpack_) stage.elements.unpack(host_, stage.packed);
  }

  /// This rank's block for itself is longer than its receive buffer.
  bool truncates_own_block() const { return truncates_own_block_; }

 private:
  struct Stage {
    Elements elements;
    std::byte* packed;
  };
  struct StagedBlocks {
    std::byte* base;
    Blocks blocks;
  };

  std::byte* bytes_for(const Elements& elements, Use use);
  std::byte* stage(const Elements& elements, Use use, std::byte* packed);
  std::byte* new_scratch(std::size_t bytes);
  StagedBlocks blocks_for(const openhcoll_buffer& buffer, int count, Use use, Use use_of_own,
                          ScratchArray<Block>& list, const int* neighbors = nullptr);
  std::byte* own_block_for(const Elements& elements, Use use, std::size_t bytes,
                           const StagedBlocks& blocks);

  void stage_reduction(const openhcoll_collective& collective);
  void stage_reduce_scatter(const openhcoll_collective& collective);
  void stage_gather(const openhcoll_collective& collective);
  void stage_scatter(const openhcoll_collective& collective);
  void stage_alltoall(const openhcoll_collective& collective);
  void stage_each_side(const openhcoll_collective& collective);
  void stage_neighbors(const openhcoll_collective& collective);
  void stage_between_groups(const openhcoll_collective& collective);

  const Host& host_;
  Kind kind_;
  int ranks_;
  int rank_;
  bool is_inter_;
  Sides sides_;
  bool may_use_view_;  // a reduction's kernels need real memory
  bool truncates_own_block_ = false;
  std::size_t packed_bytes_ = 0;
  Call call_;
  Neighbors neighbors_{};
  ScratchArray<int> neighbor_ranks_;
  std::optional<UserOp> user_op_;
  ScratchArray<Block> send_list_;
  ScratchArray<Block> receive_list_;
  std::unique_ptr<PackedView> view_;
  PooledVector<Scratch> scratch_;
  PooledVector<Stage> to_pack_;
  PooledVector<Stage> to_unpack_;
};

}  // namespace openhcoll
