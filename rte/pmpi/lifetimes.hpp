// A program may free a datatype or an op that a collective still needs. MPI has no way to hold on
// to a handle, and a user's op must be given the very handle that the program knows. So such a free
// is put off until the last collective has let go.
#pragma once

#include <optional>
#include <vector>

#include "rte/pmpi/adapter.hpp"

namespace openhcoll::pmpi::lifetimes {

void start();

/// The handles of one collective.
class Hold {
 public:
  Hold() = default;
  Hold(Hold&& other) noexcept;
  Hold& operator=(Hold&& other) noexcept;
  ~Hold() {
    if (!types_.empty() || op_) release();
  }

  void add_type(MPI_Datatype type);
  void add_op(MPI_Op op);

 private:
  void release();

  std::vector<MPI_Datatype> types_;
  std::optional<MPI_Op> op_;
};

}  // namespace openhcoll::pmpi::lifetimes
