// The levels below the node, on hwloc's synthetic machines.
#include "hierarchy/levels.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

#include "hierarchy/job_map.hpp"
#include "hierarchy/machine.hpp"
#include "tests/support/machines.hpp"

namespace openhcoll::testing {
namespace {

using Ranks = Levels::Ranks;

std::string levels_of(std::vector<CpuBinding> bindings) {
  return Levels(std::move(bindings)).summary();
}

TEST(Levels, NestAsTheHardwareDoes) {
  EXPECT_EQ(levels_of(bindings_on(epyc)), "2 packages, 16 L3 caches");
  EXPECT_EQ(levels_of(bindings_on(epyc_with_four_numa_nodes_a_socket)),
            "2 packages, 8 NUMA nodes, 16 L3 caches");
  EXPECT_EQ(levels_of(bindings_on(sub_numa_xeon)), "2 packages, 8 NUMA nodes");
  EXPECT_EQ(levels_of(bindings_on(without_l3)), "2 packages");
  EXPECT_EQ(levels_of(bindings_on("package:1 l3:2 numa:2 core:4 pu:1")),
            "2 L3 caches, 4 NUMA nodes");
  EXPECT_EQ(levels_of(dealt_to_sockets(bindings_on(epyc))), "2 packages, 16 L3 caches");
}

TEST(Levels, OneThatSplitsNothingIsDropped) {
  EXPECT_EQ(levels_of(bindings_on("package:1 numa:1 l3:1 core:64 pu:1")), "none");
  EXPECT_EQ(levels_of(bindings_on("package:2 numa:1 l3:4 core:1 pu:2")), "2 packages");
  EXPECT_EQ(levels_of({}), "none");
}

TEST(Levels, FollowARestrictedCpuSet) {
  EXPECT_EQ(levels_of(bindings_on(epyc, "0-15")), "none");
  EXPECT_EQ(levels_of(bindings_on(epyc, "128-175")), "3 L3 caches");
  EXPECT_EQ(levels_of(bindings_on(epyc, "10-21,250-255")), "2 packages, 3 L3 caches");
}

TEST(Levels, RanksInDifferentCpuSetsNameTheirCacheAlike) {
  const std::vector<CpuBinding> low = bindings_on(epyc, "144-147");
  const std::vector<CpuBinding> high = bindings_on(epyc, "0-1,158-159");
  ASSERT_EQ(low.size(), 2U);
  ASSERT_EQ(high.size(), 2U);
  EXPECT_EQ(low[0].l3_cache, high[1].l3_cache);
  EXPECT_EQ(low[0].package, high[1].package);
  EXPECT_NE(high[0].l3_cache, high[1].l3_cache);
}

TEST(Levels, UnboundRanksFormOneGroup) {
  EXPECT_EQ(levels_of(std::vector<CpuBinding>(128)), "none");

  std::vector<CpuBinding> bindings = bindings_on("package:2 numa:1 core:3 pu:1");
  bindings[1] = bindings[5] = CpuBinding{};
  const Levels levels(bindings);
  ASSERT_EQ(levels.count(), 1);
  const Ranks all{0, 1, 2, 3, 4, 5};
  EXPECT_EQ(levels.split(0, all), (std::vector<Ranks>{{0, 2}, {1, 5}, {3, 4}}));
  EXPECT_EQ(levels.split(0, all, true), (std::vector<Ranks>{{0}, {1}, {2}, {3, 4}, {5}}));
}

TEST(Levels, MemoryThatIsFarFromAllCoresIsNobodysNumaNode) {
  const char* machine = "[numa] package:2 [numa] core:4 pu:1";
  const std::vector<CpuBinding> cores = bindings_on(machine);
  EXPECT_NE(cores.front().numa_node, CpuBinding::unknown);
  EXPECT_NE(cores.front().numa_node, cores.back().numa_node);
  setenv("HWLOC_SYNTHETIC", machine, 1);
  EXPECT_EQ(discover().locality.binding.numa_node, CpuBinding::unknown);
  unsetenv("HWLOC_SYNTHETIC");
}

TEST(Levels, AreShownForTheMachine) {
  setenv("HWLOC_SYNTHETIC", epyc, 1);
  EXPECT_NE(describe_machine(true).find("levels:      2 packages, 16 L3 caches"),
            std::string::npos);
  unsetenv("HWLOC_SYNTHETIC");
}

TEST(Levels, AreDrawnInTheHierarchy) {
  std::vector<CpuBinding> bindings = dealt_to_sockets(bindings_on("package:2 numa:1 core:2 pu:1"));
  bindings.back() = {.last_cpu = 3, .cpu_count = 4};
  const Localities localities = places_with(bindings);
  EXPECT_EQ(describe_hierarchy(Layout({0, 1, 2, 3}, 0, Ranks(4), &localities), localities),
            "4 ranks on 1 node\n"
            "`-- node 0 (): 4 ranks in 2 packages\n"
            "    |-- package 0: 2 ranks\n"
            "    |   |-- rank 0 (leader): CPU 0, NUMA node 0, package 0\n"
            "    |   `-- rank 2: CPU 1, NUMA node 0, package 0\n"
            "    |-- package 1: 1 rank\n"
            "    |   `-- rank 1: CPU 2, NUMA node 1, package 1\n"
            "    `-- not bound to one package: 1 rank\n"
            "        `-- rank 3: 4 CPUs in 0-3\n");
}

}  // namespace
}  // namespace openhcoll::testing
