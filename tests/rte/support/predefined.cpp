// The predefined types of this MPI, with the ops that the standard defines for each.
#include <algorithm>
#include <stdexcept>

#include "tests/rte/support/job.hpp"
#include "tests/rte/support/types.hpp"

namespace openhcoll::testing {
namespace {

using enum Op;

#define NAMED(handle) {#handle, handle}

struct Named {
  std::string_view name;
  MPI_Datatype handle;
};

class Table {
 public:
  Table() {
    add_integers();
    add_reals();
    add_pairs();
    add_sized(unsigned_element, {}, {NAMED(MPI_CHAR), NAMED(MPI_WCHAR), NAMED(MPI_CHARACTER)});
    add_sized(unsigned_element, {band, bor, bxor}, {NAMED(MPI_BYTE)});
    add_sized(boolean_element, {land, lor, lxor},
              {NAMED(MPI_C_BOOL), NAMED(MPI_CXX_BOOL), NAMED(MPI_LOGICAL)});
  }

  std::vector<NamedType> types;

 private:
  void add(const Element& element, const std::vector<Op>& ops,
           std::initializer_list<Named> entries) {
    for (const auto& [name, handle] : entries) {
      if (handle != MPI_DATATYPE_NULL) types.push_back({name, handle, &element, ops});
    }
  }

  void add_sized(const Element& (*element_of)(std::size_t), const std::vector<Op>& ops,
                 std::initializer_list<Named> entries) {
    for (const Named& entry : entries) {
      int size = 0;
      if (entry.handle != MPI_DATATYPE_NULL) MPI_Type_size(entry.handle, &size);
      if (size > 0) add(element_of(size), ops, {entry});
    }
  }

  static MPI_Datatype f90_integer(int range) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_f90_integer(range, &type);
    return type;
  }

  static MPI_Datatype f90_real(int digits) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_f90_real(digits, MPI_UNDEFINED, &type);
    return type;
  }

  static MPI_Datatype f90_complex(int digits) {
    MPI_Datatype type = MPI_DATATYPE_NULL;
    MPI_Type_create_f90_complex(digits, MPI_UNDEFINED, &type);
    return type;
  }

  void add_integers() {
    const std::vector all{sum, prod, min, max, land, lor, lxor, band, bor, bxor};
    add_sized(unsigned_element, all,
              {NAMED(MPI_UINT32_T), NAMED(MPI_UINT8_T), NAMED(MPI_UINT16_T), NAMED(MPI_UINT64_T),
               NAMED(MPI_UNSIGNED_CHAR), NAMED(MPI_UNSIGNED_SHORT), NAMED(MPI_UNSIGNED),
               NAMED(MPI_UNSIGNED_LONG), NAMED(MPI_UNSIGNED_LONG_LONG)});
    add_sized(signed_element, all,
              {NAMED(MPI_INT8_T), NAMED(MPI_INT16_T), NAMED(MPI_INT32_T), NAMED(MPI_INT64_T),
               NAMED(MPI_SIGNED_CHAR), NAMED(MPI_SHORT), NAMED(MPI_INT), NAMED(MPI_LONG),
               NAMED(MPI_LONG_LONG)});
    add_sized(signed_element, {sum, prod, min, max, band, bor, bxor},
              {NAMED(MPI_AINT), NAMED(MPI_OFFSET), NAMED(MPI_COUNT), NAMED(MPI_INTEGER),
               NAMED(MPI_INTEGER1), NAMED(MPI_INTEGER2), NAMED(MPI_INTEGER4), NAMED(MPI_INTEGER8),
               NAMED(f90_integer(2)), NAMED(f90_integer(4)), NAMED(f90_integer(9)),
               NAMED(f90_integer(18))});
  }

  void add_reals() {
    using enum Real;
    const std::vector ordered{sum, prod, min, max};
    add(real_element(binary32), ordered,
        {NAMED(MPI_FLOAT), NAMED(MPI_REAL), NAMED(MPI_REAL4), NAMED(f90_real(6))});
    add(real_element(binary64), ordered,
        {NAMED(MPI_DOUBLE), NAMED(MPI_DOUBLE_PRECISION), NAMED(MPI_REAL8), NAMED(f90_real(15))});
    add(real_element(extended), ordered, {NAMED(MPI_LONG_DOUBLE)});

    add(complex_element(binary32), {sum, prod},
        {NAMED(MPI_C_FLOAT_COMPLEX), NAMED(MPI_CXX_FLOAT_COMPLEX), NAMED(MPI_COMPLEX),
         NAMED(MPI_COMPLEX8), NAMED(f90_complex(6))});
    add(complex_element(binary64), {sum, prod},
        {NAMED(MPI_C_DOUBLE_COMPLEX), NAMED(MPI_CXX_DOUBLE_COMPLEX), NAMED(MPI_DOUBLE_COMPLEX),
         NAMED(MPI_COMPLEX16), NAMED(f90_complex(15))});
    add(complex_element(extended), {sum, prod},
        {NAMED(MPI_C_LONG_DOUBLE_COMPLEX), NAMED(MPI_CXX_LONG_DOUBLE_COMPLEX)});
#if defined(MPI_REAL16) && defined(MPI_COMPLEX32)
    add(real_element(binary128), ordered, {NAMED(MPI_REAL16)});
    add(complex_element(binary128), {sum, prod}, {NAMED(MPI_COMPLEX32)});
#endif
  }

  void add_pairs() {
    using enum Pair;
    const std::vector ops{minloc, maxloc};
    add(pair_element(short_int), ops, {NAMED(MPI_SHORT_INT)});
    add(pair_element(int_int), ops, {NAMED(MPI_2INT), NAMED(MPI_2INTEGER)});
    add(pair_element(long_int), ops, {NAMED(MPI_LONG_INT)});
    add(pair_element(float_int), ops, {NAMED(MPI_FLOAT_INT)});
    add(pair_element(double_int), ops, {NAMED(MPI_DOUBLE_INT)});
    add(pair_element(long_double_int), ops, {NAMED(MPI_LONG_DOUBLE_INT)});
    add(pair_element(float_float), ops, {NAMED(MPI_2REAL)});
    add(pair_element(double_double), ops, {NAMED(MPI_2DOUBLE_PRECISION)});
  }
};

const std::vector<NamedType>& all_types() {
  static const Table table;
  return table.types;
}

}  // namespace

const NamedType& type_named(std::string_view name) {
  const auto found = std::ranges::find(all_types(), name, &NamedType::name);
  if (found == all_types().end()) throw std::invalid_argument("no type " + std::string(name));
  return *found;
}

std::vector<PredefinedType> predefined_types() {
  std::vector<PredefinedType> types;
  for (const NamedType& type : all_types()) types.push_back({type.name, type.ops});
  return types;
}

}  // namespace openhcoll::testing
