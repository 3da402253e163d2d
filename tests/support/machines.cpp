#include "tests/support/machines.hpp"

#include <gtest/gtest.h>
#include <hwloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "hierarchy/machine.hpp"

namespace openhcoll::testing {

std::vector<Seat> seats_on(const char* machine, const char* allowed) {
  hwloc_topology_t topology = nullptr;
  hwloc_topology_init(&topology);
  hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  EXPECT_EQ(hwloc_topology_set_synthetic(topology, machine), 0) << machine;
  hwloc_topology_load(topology);
  if (allowed != nullptr) {
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(cpus, allowed);
    EXPECT_EQ(hwloc_topology_allow(topology, cpus, nullptr, HWLOC_ALLOW_FLAG_CUSTOM), 0);
    hwloc_bitmap_free(cpus);
  }
  const int file = memfd_create("topology", 0);
  const std::string path = "/proc/self/fd/" + std::to_string(file);
  EXPECT_EQ(hwloc_topology_export_xml(topology, path.c_str(), 0), 0);
  hwloc_topology_destroy(topology);

  setenv("HWLOC_XMLFILE", path.c_str(), 1);
  std::vector<Seat> seats = seats_of_cores();
  unsetenv("HWLOC_XMLFILE");
  close(file);
  return seats;
}

std::vector<Seat> dealt_to_sockets(std::span<const Seat> seats) {
  std::vector<Seat> dealt(seats.size());
  for (std::size_t rank = 0; rank < seats.size(); ++rank) {
    dealt[rank] = seats[rank % 2 * ((seats.size() + 1) / 2) + rank / 2];
  }
  return dealt;
}

Places places_with(std::span<const Seat> seats) {
  return {static_cast<int>(seats.size()), [&](int rank) { return Place{.seat = seats[rank]}; }};
}

}  // namespace openhcoll::testing
