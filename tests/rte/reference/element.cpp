#include "tests/rte/reference/element.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <stdexcept>

namespace openhcoll::testing {
namespace {

#ifdef __SIZEOF_FLOAT128__
using Binary128 = __float128;
#else
using Binary128 = long double;
#endif

[[noreturn]] void undefined() { throw std::logic_error("the op is not defined for the type"); }

/// From -limit to limit.
int small(Random& random, int limit) { return random.below(2 * limit + 1) - limit; }

std::uint32_t matrix_product(std::uint32_t left, std::uint32_t right) {
  using Matrix = std::array<std::uint8_t, 4>;
  const auto [a, b, c, d] = std::bit_cast<Matrix>(left);
  const auto [e, f, g, h] = std::bit_cast<Matrix>(right);
  const auto byte = [](int value) { return static_cast<std::uint8_t>(value); };
  return std::bit_cast<std::uint32_t>(
      Matrix{byte(a * e + b * g), byte(a * f + b * h), byte(c * e + d * g), byte(c * f + d * h)});
}

template <typename Integer>
struct Integers {
  using Value = Integer;

  static Value draw(Op op, Random& random) {
    using Limits = std::numeric_limits<Value>;
    const auto any = static_cast<Value>(random.next());
    switch (op) {
      case Op::sum: return any / 8;
      case Op::prod: return static_cast<Value>(small(random, 3));
      case Op::min:
      case Op::max: {
        const std::array<Value, 5> choices{0, Value(-1), Limits::min(), Limits::max(), any};
        return choices[random.below(choices.size())];
      }
      case Op::land:
      case Op::lor:
      case Op::lxor: return random.below(2) == 0 ? 0 : any;
      // An odd determinant keeps long products from decaying to zero.
      case Op::matrix_product: return static_cast<Value>((any | 0x01000001) & ~0x100);
      default: return any;
    }
  }

  static Value apply(Op op, Value left, Value right) {
    using Wide = std::uint64_t;  // wraps where a signed type would overflow
    switch (op) {
      case Op::sum: return static_cast<Value>(Wide(left) + Wide(right));
      case Op::prod: return static_cast<Value>(Wide(left) * Wide(right));
      case Op::min: return std::min(left, right);
      case Op::max: return std::max(left, right);
      case Op::land: return left != 0 && right != 0;
      case Op::lor: return left != 0 || right != 0;
      case Op::lxor: return (left != 0) != (right != 0);
      case Op::band: return left & right;
      case Op::bor: return left | right;
      case Op::bxor: return left ^ right;
      case Op::sum_plus_one: return static_cast<Value>(Wide(left) + Wide(right) + 1);
      case Op::matrix_product: return static_cast<Value>(matrix_product(left, right));
      default: undefined();
    }
  }
};

template <typename Integer>
struct Booleans : Integers<Integer> {
  static Integer draw(Op /*op*/, Random& random) { return random.below(Integer{2}); }
};

template <typename Number>
struct Reals {
  using Value = Number;

  static Value draw(Op op, Random& random) {
    return static_cast<Value>(small(random, op == Op::prod ? 5 : 100'000)) / 4;
  }

  static Value apply(Op op, Value left, Value right) {
    switch (op) {
      case Op::sum: return left + right;
      case Op::prod: return left * right;
      case Op::min: return std::min(left, right);
      case Op::max: return std::max(left, right);
      default: undefined();
    }
  }
};

template <typename Number>
struct Complexes {
  struct Value {
    Number real;
    Number imaginary;
    bool operator==(const Value&) const = default;
  };

  static Value draw(Op /*op*/, Random& random) {
    return {static_cast<Number>(small(random, 3)), static_cast<Number>(small(random, 3))};
  }

  static Value apply(Op op, const Value& left, const Value& right) {
    if (op == Op::sum) return {left.real + right.real, left.imaginary + right.imaginary};
    if (op != Op::prod) undefined();
    return {left.real * right.real - left.imaginary * right.imaginary,
            left.real * right.imaginary + left.imaginary * right.real};
  }
};

template <typename Number, typename Location>
struct Pairs {
  struct Value {
    Number number;
    Location location;
    bool operator==(const Value&) const = default;
  };

  /// Ties are common, and locations do not follow ranks.
  static Value draw(Op /*op*/, Random& random) {
    return {static_cast<Number>(small(random, 1)), static_cast<Location>(small(random, 1000))};
  }

  static Value apply(Op op, const Value& left, const Value& right) {
    if (op != Op::minloc && op != Op::maxloc) undefined();
    if (left.number == right.number) return left.location < right.location ? left : right;
    return (left.number < right.number) == (op == Op::minloc) ? left : right;
  }
};

template <typename Rules>
struct Arrays {
  using Value = Rules::Value;

  static Value load(const std::byte* from) {
    Value value;
    std::memcpy(&value, from, sizeof value);
    return value;
  }

  static void fill(std::span<std::byte> values, Op op, Random& random) {
    Random local = random;  // stays in a register
    for (std::size_t at = 0; at < values.size(); at += sizeof(Value)) {
      const Value value = Rules::draw(op, local);
      std::memcpy(&values[at], &value, sizeof value);
    }
    random = local;
  }

  static void combine(Op op, const std::byte* left, std::span<std::byte> right) {
    for (std::size_t at = 0; at < right.size(); at += sizeof(Value)) {
      const Value value = Rules::apply(op, load(left + at), load(&right[at]));
      std::memcpy(&right[at], &value, sizeof value);
    }
  }

  static bool same(const std::byte* one, const std::byte* other) {
    return load(one) == load(other);
  }

  static constexpr Element element{sizeof(Value), fill, combine, same};
};

/// The element of the `index`th rules.
template <typename... Rules, typename Index>
const Element& pick(Index index) {
  return *std::array{&Arrays<Rules>::element...}.at(static_cast<std::size_t>(index));
}

}  // namespace

const Element& signed_element(std::size_t bytes) {
  return pick<Integers<std::int8_t>, Integers<std::int16_t>, Integers<std::int32_t>,
              Integers<std::int64_t>>(std::countr_zero(bytes));
}

const Element& unsigned_element(std::size_t bytes) {
  return pick<Integers<std::uint8_t>, Integers<std::uint16_t>, Integers<std::uint32_t>,
              Integers<std::uint64_t>>(std::countr_zero(bytes));
}

const Element& boolean_element(std::size_t bytes) {
  return pick<Booleans<std::uint8_t>, Booleans<std::uint16_t>, Booleans<std::uint32_t>,
              Booleans<std::uint64_t>>(std::countr_zero(bytes));
}

const Element& real_element(Real real) {
  return pick<Reals<float>, Reals<double>, Reals<long double>, Reals<Binary128>>(real);
}

const Element& complex_element(Real real) {
  return pick<Complexes<float>, Complexes<double>, Complexes<long double>, Complexes<Binary128>>(
      real);
}

const Element& pair_element(Pair pair) {
  return pick<Pairs<short, int>, Pairs<int, int>, Pairs<long, int>, Pairs<float, int>,
              Pairs<double, int>, Pairs<long double, int>, Pairs<float, float>,
              Pairs<double, double>>(pair);
}

}  // namespace openhcoll::testing
