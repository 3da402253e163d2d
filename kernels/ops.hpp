// What each built-in op does to one pair of elements, and which elements it is defined on.
#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace openhcoll::ops {

#ifdef __x86_64__
using Float128 = __float128;
#else
using Float128 = long double;
#endif

template <typename T>
struct Complex {
  T real;
  T imaginary;
};

template <typename Value, typename Location>
struct [[gnu::packed]] Located {
  Value value;
  Location location;
};

template <typename T>
concept Real = std::floating_point<T> || std::same_as<T, Float128>;

template <typename T>
concept Ordered = std::integral<T> || Real<T>;

/// Integer arithmetic wraps around, as it does in every MPI; done unsigned, it is also defined.
template <std::integral T>
using Wrapping = std::conditional_t<(sizeof(T) > 4), std::uint64_t, std::uint32_t>;

struct Sum {
  template <std::integral T>
  static T of(T a, T b) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
  }
  template <Real T>
  static T of(T a, T b) {
    return a + b;
  }
  template <typename T>
  static Complex<T> of(Complex<T> a, Complex<T> b) {
    return {a.real + b.real, a.imaginary + b.imaginary};
  }
};

struct Product {
  template <std::integral T>
  static T of(T a, T b) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
  }
  template <Real T>
  static T of(T a, T b) {
    return a * b;
  }
  template <typename T>
  static Complex<T> of(Complex<T> a, Complex<T> b) {
    return {a.real * b.real - a.imaginary * b.imaginary,
            a.real * b.imaginary + a.imaginary * b.real};
  }
};

struct Min {
  static auto of(Ordered auto a, Ordered auto b) { return b < a ? b : a; }
};

struct Max {
  static auto of(Ordered auto a, Ordered auto b) { return b > a ? b : a; }
};

struct LogicalAnd {
  static bool of(std::integral auto a, std::integral auto b) { return (a != 0) & (b != 0); }
};

struct LogicalOr {
  static bool of(std::integral auto a, std::integral auto b) { return (a | b) != 0; }
};

struct LogicalXor {
  static bool of(std::integral auto a, std::integral auto b) { return (a != 0) != (b != 0); }
};

struct BitAnd {
  static auto of(std::integral auto a, std::integral auto b) { return a & b; }
};

struct BitOr {
  static auto of(std::integral auto a, std::integral auto b) { return a | b; }
};

struct BitXor {
  static auto of(std::integral auto a, std::integral auto b) { return a ^ b; }
};

/// The least or greatest value; of equal values, the one with the lower location.
template <bool Least>
struct Locate {
  template <typename Value, typename Location>
  static Located<Value, Location> of(Located<Value, Location> a, Located<Value, Location> b) {
    if (a.value == b.value) return b.location < a.location ? b : a;
    return (Least ? b.value < a.value : b.value > a.value) ? b : a;
  }
};

}  // namespace openhcoll::ops
