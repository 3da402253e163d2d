#include "tests/rte/support/types.hpp"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

namespace openhcoll::testing {
namespace {

struct Description {
  const Handles* owner;
  Shape shape;
  MPI_Aint address;
};

std::mutex descriptions_mutex;
std::map<MPI_Datatype, Description> descriptions;

Description description_of(MPI_Datatype type) {
  if (type == MPI_UINT32_T) return {nullptr, {Layout::predefined, 1}, 0};
  const std::scoped_lock lock(descriptions_mutex);
  const auto found = descriptions.find(type);
  if (found == descriptions.end()) {
    std::fputs("A user op was given a datatype handle that is not the caller's\n", stderr);
    std::abort();
  }
  return found->second;
}

template <Op Operation, typename Count>
void user_function(void* left, void* right, Count* items, MPI_Datatype* type) {
  const Description description = description_of(*type);
  const Shape& shape = description.shape;
  const Element& element = unsigned_element(4);
  // With MPI_BOTTOM the pointers are no objects' addresses, so this adds integers.
  const auto at = [&](void* base, std::ptrdiff_t slot) {
    return reinterpret_cast<std::byte*>(reinterpret_cast<MPI_Aint>(base) + description.address +
                                        slot * 4);
  };
  for (Count item = 0; item < *items; ++item) {
    for (int index = 0; index < shape.width; ++index) {
      const std::ptrdiff_t slot = shape.slot(item, index);
      element.combine(Operation, at(left, slot), {at(right, slot), 4});
    }
  }
}

template <typename Count>
auto* user_function_for(Op op) {
  return op == Op::matrix_product ? user_function<Op::matrix_product, Count>
                                  : user_function<Op::sum_plus_one, Count>;
}

/// These two free `inner`.
MPI_Datatype moved(MPI_Datatype inner, MPI_Aint bytes) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  const int one = 1;
  MPI_Type_create_hindexed(1, &one, &bytes, inner, &type);
  MPI_Type_free(&inner);
  return type;
}

MPI_Datatype resized(MPI_Datatype inner, MPI_Aint lower_bound, MPI_Aint extent) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(inner, lower_bound, extent, &type);
  MPI_Type_free(&inner);
  return type;
}

MPI_Datatype derive(const Shape& shape, MPI_Datatype base, MPI_Aint unit) {
  MPI_Datatype type = MPI_DATATYPE_NULL;
  if (shape.layout == Layout::reversed) {
    std::vector<int> slots(shape.width);
    for (int index = 0; index < shape.width; ++index) slots[index] = int(shape.slot(0, index));
    MPI_Type_create_indexed_block(shape.width, 1, slots.data(), base, &type);
    return type;
  }
  if (shape.step == 1) {
    MPI_Type_contiguous(shape.width, base, &type);
  } else {
    MPI_Type_vector(shape.width, 1, static_cast<int>(shape.step), base, &type);
  }
  if (shape.first != 0) type = moved(type, shape.first * unit);
  switch (shape.layout) {
    case Layout::padded:
    case Layout::backwards: return resized(type, 0, shape.extent * unit);
    case Layout::negative_bound:
      return resized(type, (shape.first - 1) * unit, shape.extent * unit);
    default: return type;
  }
}

}  // namespace

Handles::~Handles() {
  free();
  const std::scoped_lock lock(descriptions_mutex);
  std::erase_if(descriptions, [&](const auto& entry) { return entry.second.owner == this; });
}

MPI_Datatype Handles::type_for(const Shape& shape, const void* address) {
  if (shape.layout == Layout::predefined && address == nullptr) return base_->handle;
  const auto unit = static_cast<MPI_Aint>(base_->element->extent);
  const Shape item = shape.layout == Layout::predefined ? Shape(Layout::contiguous, 1) : shape;
  MPI_Datatype type = derive(item, base_->handle, unit);
  MPI_Aint absolute = 0;
  if (address != nullptr) {
    MPI_Get_address(address, &absolute);
    type = resized(moved(type, absolute), absolute, item.extent * unit);
  }
  MPI_Type_commit(&type);
  types_.push_back(type);
  const std::scoped_lock lock(descriptions_mutex);
  descriptions.insert_or_assign(type, Description{this, item, absolute});
  return type;
}

MPI_Op Handles::op_for(Op op, [[maybe_unused]] bool large_counts) {
  if (!is_user_op(op)) {
    const std::array<MPI_Op, 12> ops{MPI_SUM,  MPI_PROD, MPI_MIN, MPI_MAX,  MPI_LAND,   MPI_LOR,
                                     MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC};
    return ops.at(static_cast<std::size_t>(op));
  }
  const int commutes = op == Op::matrix_product ? 0 : 1;
#if MPI_VERSION >= 4
  if (large_counts) {
    MPI_Op_create_c(user_function_for<MPI_Count>(op), commutes, &op_);
    return op_;
  }
#endif
  MPI_Op_create(user_function_for<int>(op), commutes, &op_);
  return op_;
}

void Handles::free() {
  for (MPI_Datatype& type : types_) MPI_Type_free(&type);
  types_.clear();
  if (op_ != MPI_OP_NULL) MPI_Op_free(&op_);
}

}  // namespace openhcoll::testing
