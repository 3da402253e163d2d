// Describes calls, communicators and ranks for log messages.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "algos/collective.hpp"
#include "hierarchy/layout.hpp"
#include "hierarchy/locality.hpp"

namespace openhcoll {

/// What identifies a call to the user.
struct CallDescription {
  Kind kind = OPENHCOLL_BARRIER;
  Form form = OPENHCOLL_BLOCKING;
  std::uint64_t number = 0;  // among those watched on its communicator, from 1
  const Layout* layout = nullptr;
  const Localities* localities = nullptr;
  std::array<char, 64> name{};  // of the communicator; perhaps empty

  /// `"solver" (3 ranks)`, or `the communicator of world ranks 0, 2, 4`.
  std::string communicator() const;
  /// `call 17 on "solver" (3 ranks)`.
  std::string position() const;
  /// `bcast, call 17 on "solver" (3 ranks)`.
  std::string in_words() const { return name_of(kind, form) + ", " + position(); }
  /// `rank 1 (world rank 2) on elm`, or `ranks 0-3 on elm and rank 6 on oak`. Many are cut short.
  std::string ranks(std::vector<int> some) const;
  std::string rank(int one) const { return ranks({one}); }
};

}  // namespace openhcoll
