// A cell is one line of the benchmark's table: a collective, in one form, at one size.
#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>

#include "algos/collective.hpp"
#include "tools/common/block_counts.hpp"

namespace openhcoll::bench {

/// Reductions take one of the first four; the other collectives move bytes.
enum class Type { int32, int64, float32, float64, byte };
enum class Op { sum, prod, min, max, band, bor, bxor };

// In the order of the enumerators.
inline constexpr auto type_names =
    std::to_array<std::string_view>({"int32", "int64", "float", "double"});
inline constexpr auto op_names =
    std::to_array<std::string_view>({"sum", "prod", "min", "max", "band", "bor", "bxor"});
inline constexpr auto form_names =
    std::to_array<std::string_view>({"blocking", "nonblocking", "persistent"});
static_assert(type_names.size() == static_cast<std::size_t>(Type::byte) &&
              op_names.size() == static_cast<std::size_t>(Op::bxor) + 1 &&
              form_names.size() == all_forms.size());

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

  /// A sum of doubles, or bytes that are moved. The size is rounded up to whole elements.
  static Cell usual(Collective collective, std::size_t bytes);

  std::size_t count() const { return bytes / size_of(type); }
  int blocks_sent(int ranks) const { return block_counts(collective.family(), ranks).sent; }
  int blocks_received(int ranks) const { return block_counts(collective.family(), ranks).received; }
  /// Whether its counts and displacements fit the `int` arguments of MPI's calls.
  bool fits_int(int ranks) const;
  /// "allreduce of 8 bytes"
  std::string description() const;
  /// "sum of double", for a reduction.
  std::string operation() const;
  bool operator==(const Cell&) const = default;
};

}  // namespace openhcoll::bench
