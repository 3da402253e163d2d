#include <gtest/gtest.h>
#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "hierarchy/job_map.hpp"
#include "hierarchy/machine.hpp"
#include "tests/support/random.hpp"

namespace openhcoll::testing {
namespace {

using Ints = std::vector<int>;

Ints listed(std::span<const int> values) { return {values.begin(), values.end()}; }

Localities on_machines(const Ints& machines) {
  std::vector<Locality> localities;
  for (const int machine : machines) localities.push_back({.machine = 1000U - machine});
  return Localities(localities);
}

Locality bound_to(int first, int last, std::uint64_t machine = 0) {
  return {.machine = machine,
          .binding = {.first_cpu = first, .last_cpu = last, .cpu_count = last - first + 1}};
}

bool are_shared(const std::vector<Locality>& localities) {
  return cores_are_shared(Localities(localities));
}

TEST(Layout, NumbersNodesByTheirLowestRankInTheGroup) {
  const Ints node_of_process{0, 1, 2, 0, 1, 2, 0};
  const Layout layout({5, 3, 2, 0, 6}, 3, node_of_process);
  EXPECT_EQ(layout.node_count(), 2);
  EXPECT_EQ(listed(layout.ranks_by_node()), (Ints{0, 2, 1, 3, 4}));
  EXPECT_EQ(listed(layout.leader_processes()), (Ints{5, 3}));
  EXPECT_EQ(listed(layout.local_processes()), (Ints{3, 0, 6}));
  EXPECT_EQ(layout.my_node(), 1);
  EXPECT_EQ(layout.my_index(), 1);
  EXPECT_EQ(layout.shape().most_per_node, 3);
  EXPECT_FALSE(layout.shape().even());
  EXPECT_FALSE(layout.shape().consecutive);
}

TEST(Layout, OrdersItsNodesBySwitchAndKeepsTheirNumbers) {
  const Ints node_of_process{0, 0, 1, 2, 3, 4};
  const Ints switch_of_node{7, 2, 9, 7, 2};
  const Layout layout({0, 1, 2, 4, 5}, 0, node_of_process, nullptr, switch_of_node);
  ASSERT_TRUE(layout.shape().switches);
  EXPECT_TRUE(layout.shape().consecutive);
  EXPECT_EQ(listed(layout.switches()->leader_processes()), (Ints{2, 5, 0, 4}));
  EXPECT_EQ(listed(layout.switches()->borders()), (Ints{0, 2, 4}));
  EXPECT_EQ(layout.switches()->place_of(0), 2);
  EXPECT_EQ(layout.switches()->node_at(1), 3);
  EXPECT_EQ(Layout({0, 2, 3}, 0, node_of_process, nullptr, Ints(5, 1)).switches(), nullptr);
}

TEST(Layout, KnowsEvenRunsOfRanks) {
  const Shape shape = Layout({0, 1, 2, 3}, 0, Ints{7, 7, 4, 4}).shape();
  EXPECT_TRUE(shape.even());
  EXPECT_TRUE(shape.consecutive);
}

TEST(Layout, EveryMemberSeesTheSameSplit) {
  Random random(1);
  for (int size = 1; size <= 33; ++size) {
    Ints processes(size);
    std::iota(processes.rbegin(), processes.rend(), 0);
    Ints node_of_process(size);
    for (int& node : node_of_process)
      node = random.below(1 + size / 3) * (size % 2 == 0 ? 1 : 1000);

    const Layout first(processes, 0, node_of_process);
    for (int rank = 0; rank < size; ++rank) {
      const Layout mine(processes, rank, node_of_process);
      Ints neighbours;
      for (const int process : processes) {
        if (node_of_process[process] == node_of_process[processes[rank]])
          neighbours.push_back(process);
      }
      ASSERT_EQ(listed(mine.local_processes()), neighbours);
      ASSERT_EQ(mine.shape().on_my_node, std::ssize(neighbours));
      ASSERT_EQ(first.leader_processes()[mine.my_node()], neighbours.front());
      ASSERT_EQ(first.ranks_on(mine.my_node())[mine.my_index()], rank);
      ASSERT_EQ(listed(mine.ranks_by_node()), listed(first.ranks_by_node()));
    }
  }
}

TEST(AssignNodes, FollowsTheMachinesInOrderOfAppearance) {
  EXPECT_EQ(assign_nodes(on_machines({5, 2, 5, 9, 2})), (Ints{0, 1, 0, 2, 1}));
  EXPECT_EQ(assign_nodes(on_machines({5, 5}), 0), (Ints{0, 0}));
}

TEST(AssignNodes, SplitsEachMachineIntoEvenRuns) {
  EXPECT_EQ(assign_nodes(on_machines({0, 0, 0, 0, 0}), 2), (Ints{0, 0, 0, 1, 1}));
  EXPECT_EQ(assign_nodes(on_machines({0, 1, 0, 1, 0, 0}), 2), (Ints{0, 1, 0, 2, 3, 3}));
  EXPECT_EQ(assign_nodes(on_machines({0, 0, 0}), 100), (Ints{0, 1, 2}));
}

TEST(AssignNodes, NamedPartsNeverJoinTwoMachines) {
  EXPECT_EQ(assign_nodes(on_machines({0, 0, 0, 0}), 1, Ints{7, 3, 3, 7}), (Ints{0, 1, 1, 0}));
  EXPECT_EQ(assign_nodes(on_machines({0, 0, 1, 1}), 1, Ints{7, 3, 3, 7}), (Ints{0, 1, 2, 3}));
}

TEST(CoresAreShared, WhenAnyMachineHasMoreProcessesThanCpus) {
  EXPECT_FALSE(are_shared({bound_to(4, 4), bound_to(5, 5)}));
  EXPECT_FALSE(are_shared({bound_to(0, 1), bound_to(0, 1)}));
  EXPECT_FALSE(are_shared({bound_to(4, 4, 1), bound_to(4, 4, 2)}));
  EXPECT_TRUE(are_shared({bound_to(0, 1), bound_to(0, 1), bound_to(0, 1)}));
  EXPECT_TRUE(are_shared({bound_to(0, 9, 1), bound_to(4, 4, 2), bound_to(4, 4, 2)}));
}

TEST(DescribeHierarchy, DrawsATree) {
  std::array localities{bound_to(0, 0), bound_to(2, 5, 1), bound_to(1, 1)};
  localities[0].host_name = {"ada"};
  localities[1].host_name = {"bob"};
  localities[1].binding.numa_node = 1;
  localities[1].binding.package = 0;
  EXPECT_EQ(describe_hierarchy(Layout({0, 1, 2}, 0, Ints{0, 1, 0}), Localities(localities)),
            "3 ranks on 2 nodes\n"
            "|-- node 0 (ada): 2 ranks\n"
            "|   |-- rank 0 (leader): CPU 0\n"
            "|   `-- rank 2: CPU 1\n"
            "`-- node 1 (bob): 1 rank\n"
            "    `-- rank 1 (leader): 4 CPUs in 2-5, NUMA node 1, package 0\n");
}

/// hwloc takes a process on a synthetic machine to be bound to all of it.
class SyntheticMachine : public ::testing::Test {
 protected:
  static CpuBinding binding_on(const char* topology) {
    setenv("HWLOC_SYNTHETIC", topology, 1);
    return discover().locality.binding;
  }
  void TearDown() override { unsetenv("HWLOC_SYNTHETIC"); }
};

TEST_F(SyntheticMachine, OnePackageHoldsTheBinding) {
  const CpuBinding binding = binding_on("package:1 numa:1 l3:1 core:4 pu:2");
  EXPECT_EQ((Ints{binding.first_cpu, binding.last_cpu, binding.cpu_count}), (Ints{0, 7, 8}));
  EXPECT_EQ((Ints{binding.package, binding.numa_node, binding.l3_cache}), (Ints{0, 0, 0}));
}

TEST_F(SyntheticMachine, WhatTheBindingStraddlesIsUnknown) {
  const CpuBinding binding = binding_on("package:2 numa:2 l3:2 core:3 pu:2");
  EXPECT_EQ(binding.cpu_count, 48);
  EXPECT_EQ((Ints{binding.package, binding.numa_node, binding.l3_cache}),
            Ints(3, CpuBinding::unknown));
  for (const char* line : {"packages:    2\n", "NUMA nodes:  4\n", "cores:       24\n"}) {
    EXPECT_NE(describe_machine(true).find(line), std::string::npos) << line;
  }
}

TEST(Discover, FindsTheBindingAndLeavesItAlone) {
  cpu_set_t before;
  cpu_set_t after;
  ASSERT_EQ(sched_getaffinity(0, sizeof before, &before), 0);
  const Locality locality = discover().locality;
  ASSERT_EQ(sched_getaffinity(0, sizeof after, &after), 0);
  EXPECT_TRUE(CPU_EQUAL(&before, &after));
  EXPECT_TRUE(CPU_ISSET(locality.binding.first_cpu, &before));
  EXPECT_TRUE(CPU_ISSET(locality.binding.last_cpu, &before));
  EXPECT_EQ(discover().locality.machine, locality.machine);
}

}  // namespace
}  // namespace openhcoll::testing
