#include "rte/mpi/datatypes.hpp"

#include <algorithm>
#include <atomic>
#include <initializer_list>
#include <memory>
#include <string_view>
#include <vector>

namespace openhcoll::mpi::datatypes {
namespace {

using types::Combiner;

constexpr unsigned bits_of(std::initializer_list<openhcoll_op> ops) {
  unsigned bits = 0;
  for (const openhcoll_op op : ops) bits |= 1U << op;
  return bits;
}

// The pairs of op and type that the standard allows. Others go to the host, which either has its
// own meaning for them or raises its own error.
constexpr unsigned sums = bits_of({OPENHCOLL_SUM, OPENHCOLL_PROD});
constexpr unsigned arithmetic = sums | bits_of({OPENHCOLL_MIN, OPENHCOLL_MAX});
constexpr unsigned logical = bits_of({OPENHCOLL_LAND, OPENHCOLL_LOR, OPENHCOLL_LXOR});
constexpr unsigned bitwise = bits_of({OPENHCOLL_BAND, OPENHCOLL_BOR, OPENHCOLL_BXOR});
constexpr unsigned locating = bits_of({OPENHCOLL_MINLOC, OPENHCOLL_MAXLOC});

/// Consecutive enumerators of openhcoll_element, each twice the size of the one before.
struct Widths {
  openhcoll_element first;
  std::int64_t bytes;
  int count;

  openhcoll_element for_size(std::int64_t size) const {
    for (int i = 0; i < count; ++i) {
      if (size == bytes << i) return static_cast<openhcoll_element>(first + i);
    }
    return OPENHCOLL_OPAQUE;
  }
};
constexpr Widths signed_integers{OPENHCOLL_INT8, 1, 4};
constexpr Widths unsigned_integers{OPENHCOLL_UINT8, 1, 4};
constexpr Widths reals{OPENHCOLL_FLOAT, 4, 3};
constexpr Widths complexes{OPENHCOLL_FLOAT_COMPLEX, 8, 3};
constexpr Widths real_pairs{OPENHCOLL_FLOAT_FLOAT, 8, 2};

types::HostAbi host_abi() {
  static_assert(sizeof(MPI_Count) == sizeof(std::int64_t) && sizeof(MPI_Aint) == sizeof(MPI_Count));
  return {.has_pointer_handles = std::is_pointer_v<MPI_Datatype>,
          .combiners = {MPI_COMBINER_NAMED, MPI_COMBINER_F90_INTEGER, MPI_COMBINER_F90_REAL,
                        MPI_COMBINER_F90_COMPLEX, MPI_COMBINER_DUP, MPI_COMBINER_RESIZED,
                        MPI_COMBINER_CONTIGUOUS, MPI_COMBINER_VECTOR, MPI_COMBINER_HVECTOR,
                        MPI_COMBINER_INDEXED, MPI_COMBINER_HINDEXED, MPI_COMBINER_INDEXED_BLOCK,
                        MPI_COMBINER_HINDEXED_BLOCK, MPI_COMBINER_STRUCT, MPI_COMBINER_SUBARRAY,
                        MPI_COMBINER_DARRAY},
          .order_c = MPI_ORDER_C,
          .distribute_cyclic = MPI_DISTRIBUTE_CYCLIC,
          .distribute_none = MPI_DISTRIBUTE_NONE,
          .distribute_dflt_darg = MPI_DISTRIBUTE_DFLT_DARG,
          .has_envelope = adapter.has_envelope};
}

int key = MPI_KEYVAL_INVALID;
std::mutex describing;
/// Predefined names that this MPI was built without, as MPICH's Fortran types can be.
std::vector<MPI_Datatype> unsupported;

/// A type without gaps may still list its bytes in another order, so only its map can show that it
/// is dense.
std::unique_ptr<Datatype> describe(MPI_Datatype handle) {
  auto type = std::make_unique<Datatype>(Datatype{.layout = types::measure(as_pointer(handle)),
                                                  .map = types::decode(as_pointer(handle))});
  core.datatype_set_map(&type->layout, type->map.get());
  return type;
}

void allow(Datatype& type, openhcoll_element element, unsigned ops) {
  type.layout.element = element;
  type.ops = element != OPENHCOLL_OPAQUE ? ops : 0;
}

/// Sixteen bytes may be an x87 or an IEEE number, and hosts differ in which one a Fortran kind
/// means. So the host reduces those types.
void allow_fortran_kind(Datatype& type, Combiner combiner) {
  const std::int64_t size = type.layout.size;
  if (combiner == Combiner::f90_integer) {
    allow(type, signed_integers.for_size(size), arithmetic | bitwise);
  } else if (combiner == Combiner::f90_real && size <= 8) {
    allow(type, reals.for_size(size), arithmetic);
  } else if (combiner == Combiner::f90_complex && size <= 16) {
    allow(type, complexes.for_size(size), sums);
  }
}

/// These are known by their names: an MPI may be newer than our headers, and two of one family give
/// one handle different meanings.
void allow_half_precision(Datatype& type) {
  std::array<char, 256> text{};
  int length = 0;
  PMPI_Type_get_name(type.handle(), text.data(), &length);
  const std::string_view name = text.data();
  if (name == "MPIX_C_FLOAT16" || name == "MPIX_SHORT_FLOAT" || name == "MPI_REAL2") {
    allow(type, OPENHCOLL_FLOAT16, arithmetic);
  } else if (name == "MPIX_BFLOAT16" || name == "MPIX_C_BF16") {
    allow(type, OPENHCOLL_BFLOAT16, arithmetic);
  }
}

/// False for a type that is not committed or not supported. Unlike the queries, MPI_Pack raises its
/// error on our own communicator. The program's handlers must not be replaced temporarily: MPICH
/// treats a restored handler differently from one that was never set.
bool is_usable(MPI_Datatype type) {
  char nothing = 0;
  int position = 0;
  return PMPI_Pack(&nothing, 0, type, &nothing, 0, &position, adapter.self) == MPI_SUCCESS;
}

/// Null if this MPI lacks the type, or has it under another name already.
Datatype* add_predefined(MPI_Datatype handle) {
  if (handle == MPI_DATATYPE_NULL) return nullptr;
  if (!is_usable(handle)) {
    unsupported.push_back(handle);
    return nullptr;
  }
  std::uint8_t bucket = first_bucket_for(handle);
  for (; predefined[bucket].type != nullptr; ++bucket) {
    if (predefined[bucket].handle == handle) return nullptr;
  }
  Datatype* type = describe(handle).release();
  predefined[bucket] = {handle, type};
  return type;
}

void add(std::initializer_list<MPI_Datatype> handles, Widths widths, unsigned ops) {
  for (MPI_Datatype handle : handles) {
    if (Datatype* type = add_predefined(handle)) {
      allow(*type, widths.for_size(type->layout.size), ops);
    }
  }
}

void add(MPI_Datatype handle, openhcoll_element element, std::size_t bytes, unsigned ops) {
  add({handle}, {element, static_cast<std::int64_t>(bytes), 1}, ops);
}

void add_c_types() {
  constexpr unsigned integer_ops = arithmetic | logical | bitwise;
  add({MPI_DOUBLE, MPI_FLOAT, MPI_LONG_DOUBLE}, reals, arithmetic);
  add({MPI_INT, MPI_LONG, MPI_LONG_LONG, MPI_SHORT, MPI_SIGNED_CHAR, MPI_INT8_T, MPI_INT16_T,
       MPI_INT32_T, MPI_INT64_T},
      signed_integers, integer_ops);
  add({MPI_BYTE}, unsigned_integers, bitwise);
  add({MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG, MPI_UNSIGNED_SHORT,
       MPI_UNSIGNED_CHAR, MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T},
      unsigned_integers, integer_ops);
  // Not in the standard, but both families allow it and programs use it.
  add({MPI_CHAR}, std::is_signed_v<char> ? signed_integers : unsigned_integers, integer_ops);
  add({MPI_AINT, MPI_OFFSET, MPI_COUNT}, signed_integers, arithmetic | bitwise);
  add({MPI_C_BOOL, MPI_CXX_BOOL}, unsigned_integers, logical);
  add({MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_FLOAT_COMPLEX,
       MPI_CXX_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX},
      complexes, sums);
  add({MPI_PACKED, MPI_WCHAR}, unsigned_integers, 0);

  add(MPI_SHORT_INT, OPENHCOLL_INT16_INT32, 6, locating);
  add(MPI_2INT, OPENHCOLL_INT32_INT32, 8, locating);
  add(MPI_LONG_INT, OPENHCOLL_INT64_INT32, 12, locating);
  add(MPI_FLOAT_INT, OPENHCOLL_FLOAT_INT32, 8, locating);
  add(MPI_DOUBLE_INT, OPENHCOLL_DOUBLE_INT32, 12, locating);
  add(MPI_LONG_DOUBLE_INT, OPENHCOLL_LONG_DOUBLE_INT32, sizeof(long double) + 4, locating);
}

/// Open MPI defines the sized ones only where its Fortran compiler had them.
void add_fortran_types() {
  add({MPI_INTEGER}, signed_integers, arithmetic | bitwise);
  add({MPI_REAL, MPI_DOUBLE_PRECISION}, {OPENHCOLL_FLOAT, 4, 2}, arithmetic);
  add({MPI_COMPLEX, MPI_DOUBLE_COMPLEX}, {OPENHCOLL_FLOAT_COMPLEX, 8, 2}, sums);
  add({MPI_LOGICAL}, signed_integers, logical);
  add({MPI_CHARACTER}, unsigned_integers, 0);
  add({MPI_2REAL, MPI_2DOUBLE_PRECISION}, real_pairs, locating);
  add(MPI_2INTEGER, OPENHCOLL_INT32_INT32, 8, locating);
#ifdef MPI_INTEGER8
  add({MPI_INTEGER1, MPI_INTEGER2, MPI_INTEGER4, MPI_INTEGER8}, signed_integers,
      arithmetic | bitwise);
  add({MPI_REAL4, MPI_REAL8}, reals, arithmetic);
  add({MPI_COMPLEX8, MPI_COMPLEX16}, complexes, sums);
#endif
#ifdef MPI_LOGICAL8
  add({MPI_LOGICAL1, MPI_LOGICAL2, MPI_LOGICAL4, MPI_LOGICAL8}, signed_integers, logical);
#endif
#if defined(MPI_REAL16) && defined(MPI_COMPLEX32)
  add(MPI_REAL16, OPENHCOLL_FLOAT128, 16, arithmetic);
  add(MPI_COMPLEX32, OPENHCOLL_FLOAT128_COMPLEX, 32, sums);
#endif
}

/// Saves asking for the attribute. Once any type has been freed, its handle may mean another.
struct RecentlyUsed {
  MPI_Datatype handle{};
  const Datatype* type = nullptr;
  std::uint64_t frees_before = 0;
};
constinit thread_local std::array<RecentlyUsed, 32> recently_used;
std::atomic<std::uint64_t> frees = 1;

int on_free(MPI_Datatype /*type*/, int /*key*/, void* value, void* /*state*/) {
  ++frees;
  delete static_cast<Datatype*>(value);
  return MPI_SUCCESS;
}

}  // namespace

void start() {
  types::learn_host(host_abi(), adapter.find);
  PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, on_free, &key, nullptr);
  add_c_types();
  add_fortran_types();
}

const Datatype* look_up(MPI_Datatype type) {
  RecentlyUsed& recent = recently_used[first_bucket_for(type) % recently_used.size()];
  const std::uint64_t frees_before = frees;
  if (recent.handle == type && recent.frees_before == frees_before) return recent.type;
  if (type == MPI_DATATYPE_NULL || type == MPI_Datatype{}) return nullptr;
  if (std::ranges::find(unsupported, type) != unsupported.end()) return nullptr;
  const auto lock = lock_if_concurrent(describing);
  Datatype* known = nullptr;
  int found = 0;
  if (PMPI_Type_get_attr(type, key, &known, &found) != MPI_SUCCESS) return nullptr;
  if (found != 0) recent = {type, known, frees_before};
  if (found != 0) return known;
  if (!is_usable(type)) return nullptr;

  known = describe(type).release();
  const Combiner combiner = types::envelope_of(as_pointer(type)).combiner;
  known->derived = !is_predefined(combiner);
  allow_fortran_kind(*known, combiner);
  if (combiner == Combiner::named && known->layout.size == 2) allow_half_precision(*known);
  PMPI_Type_set_attr(type, key, known);
  return known;
}

std::optional<openhcoll_op> look_up_op(MPI_Op op) {
  // In the order of openhcoll_op.
  static const std::array builtin{MPI_SUM,  MPI_PROD, MPI_MIN, MPI_MAX,  MPI_LAND,   MPI_LOR,
                                  MPI_LXOR, MPI_BAND, MPI_BOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC};
  static_assert(std::tuple_size_v<decltype(builtin)> == OPENHCOLL_MAXLOC + 1);
  for (std::size_t i = 0; i < builtin.size(); ++i) {
    if (op == builtin[i]) return static_cast<openhcoll_op>(i);
  }
  if (op == MPI_OP_NULL || op == MPI_REPLACE || op == MPI_NO_OP || op == MPI_Op{}) return {};
  int commutes = 0;
  if (PMPI_Op_commutative(op, &commutes) != MPI_SUCCESS) return {};
  return commutes != 0 ? OPENHCOLL_HOST_OP_COMMUTATIVE : OPENHCOLL_HOST_OP_ORDERED;
}

}  // namespace openhcoll::mpi::datatypes
