// MPI's handles for the types and ops that a case names.
#pragma once

#include <mpi.h>

#include <string_view>
#include <vector>

#include "tests/rte/reference/buffer.hpp"

namespace openhcoll::testing {

struct NamedType {
  std::string_view name;
  MPI_Datatype handle;
  const Element* element;
  std::vector<Op> ops;
};

const NamedType& type_named(std::string_view name);

/// Makes and owns the derived types and user op of one call. The user op aborts the job if it is
/// given a handle that was not made here.
class Handles {
 public:
  explicit Handles(const NamedType& base) : base_(&base) {}
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles();

  /// With an address, the type describes the memory there as seen from MPI_BOTTOM.
  MPI_Datatype type_for(const Shape& shape, const void* address);
  MPI_Op op_for(Op op, bool large_counts);
  void free();

 private:
  const NamedType* base_;
  std::vector<MPI_Datatype> types_;
  MPI_Op op_ = MPI_OP_NULL;
};

}  // namespace openhcoll::testing
