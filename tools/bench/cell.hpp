// A cell is one line of the benchmark's table: a collective, in one form, at one size.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "algos/collective.hpp"

namespace openhcoll::bench {

/// Reductions take one of the first four; the other collectives move bytes.
enum class Type { int32, int64, float32, float64, byte };
enum class Op { sum, prod, min, max, band, bor, bxor };

// In the order of the enumerators.
inline constexpr std::array<std::string_view, 4> type_names{"int32", "int64", "float", "double"};
inline constexpr std::array<std::string_view, 7> op_names{"sum",  "prod", "min", "max",
                                                          "band", "bor",  "bxor"};
inline constexpr std::array<std::string_view, 3> form_names{"blocking", "nonblocking",
                                                            "persistent"};

std::size_t size_of(Type type);

struct Collective {
  Kind kind = OPENHCOLL_BARRIER;
  Form form = OPENHCOLL_BLOCKING;

  std::string name() const { return name_of(kind, form); }
  Family family() const { return family_of(kind); }
  bool operator==(const Collective&) const = default;
};

struct Cell {
  Collective collective;
  std::size_t bytes = 0;  // of one block, where there is a block for each rank
  Type type = Type::byte;
  Op op = Op::sum;

  std::size_t count() const { return bytes / size_of(type); }
  int blocks_sent(int ranks) const;
  int blocks_received(int ranks) const;
  /// Whether its counts and displacements fit the `int` arguments of MPI's calls.
  bool fits_int(int ranks) const;
  /// "allreduce of 8 bytes"
  std::string description() const;
  /// "sum of double", for a reduction.
  std::string operation() const;
  bool operator==(const Cell&) const = default;
};

}  // namespace openhcoll::bench
