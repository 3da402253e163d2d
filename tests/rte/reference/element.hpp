// Inputs and serial arithmetic for each C type that an MPI type can stand for. Nothing here is
// shared with the kernels under test.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include "tests/support/random.hpp"

namespace openhcoll::testing {

enum class Op {
  sum,
  prod,
  min,
  max,
  land,
  lor,
  lxor,
  band,
  bor,
  bxor,
  minloc,
  maxloc,
  // User ops, on 32-bit unsigned integers.
  sum_plus_one,
  matrix_product,  // of 2x2 matrices of bytes: not commutative
};

constexpr bool is_user_op(Op op) { return op >= Op::sum_plus_one; }

constexpr std::string_view name_of(Op op) {
  constexpr std::array names{"sum",    "prod",   "min",          "max",           "land",
                             "lor",    "lxor",   "band",         "bor",           "bxor",
                             "minloc", "maxloc", "sum_plus_one", "matrix_product"};
  return names[static_cast<std::size_t>(op)];
}

/// Arrays are in the C type's own layout.
struct Element {
  std::size_t extent;
  /// Values that `op` combines exactly, in any order, on up to eight ranks.
  void (*fill)(std::span<std::byte> values, Op op, Random& random);
  /// right[i] = left[i] op right[i]
  void (*combine)(Op op, const std::byte* left, std::span<std::byte> right);
  /// Ignores padding and the sign of zero.
  bool (*same)(const std::byte* one, const std::byte* other);
};

enum class Real { binary32, binary64, extended, binary128 };
enum class Pair {
  short_int,
  int_int,
  long_int,
  float_int,
  double_int,
  long_double_int,
  float_float,
  double_double,
};

const Element& signed_element(std::size_t bytes);
const Element& unsigned_element(std::size_t bytes);
const Element& boolean_element(std::size_t bytes);
const Element& real_element(Real real);
const Element& complex_element(Real real);
const Element& pair_element(Pair pair);

}  // namespace openhcoll::testing
