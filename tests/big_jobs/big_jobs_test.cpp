// Up to 128 real processes that share this machine's cores, while hwloc tells each that it has one
// of its own on a large machine.
#include <dlfcn.h>
#include <gtest/gtest.h>
#include <hwloc.h>
#include <sys/mman.h>

#include <bit>
#include <cstdlib>
#include <numeric>

#include "runtime/core/runtime.hpp"
#include "tests/big_jobs/every_collective.hpp"
#include "tests/faults/mappings.hpp"
#include "tests/support/machines.hpp"

namespace {

// Of this rank.
int bound_core = 0;
int endpoints_made = 0;
struct {
  const std::byte* first;
  std::size_t bytes;
  unsigned long nodes;
} preferred;

}  // namespace

extern "C" {

int hwloc_get_cpubind(hwloc_topology_t topology, hwloc_cpuset_t set, int /*flags*/) {
  return hwloc_bitmap_copy(set,
                           hwloc_get_obj_by_type(topology, HWLOC_OBJ_CORE, bound_core)->cpuset);
}

int numa_available() { return 0; }

long mbind(void* first, unsigned long bytes, int /*mode*/, const unsigned long* nodes,
           unsigned long /*bits*/, unsigned /*flags*/) {
  preferred = {static_cast<std::byte*>(first), bytes, *nodes};
  return 0;
}

[[gnu::visibility("default")]] int ucp_ep_create(void* worker, const void* parameters,
                                                 void* endpoint) {
  ++endpoints_made;
  return reinterpret_cast<decltype(&ucp_ep_create)>(
      dlsym(dlopen("libucp.so.0", RTLD_LAZY), "ucp_ep_create"))(worker, parameters, endpoint);
}
}

namespace openhcoll::testing {
namespace {

constexpr std::array along_trees{OPENHCOLL_BARRIER, OPENHCOLL_BCAST, OPENHCOLL_REDUCE,
                                 OPENHCOLL_ALLREDUCE};

Runtime& runtime_of(const ProcessRank& me) { return *reinterpret_cast<Runtime*>(me.runtime); }

int rounds() {
  const char* wanted = std::getenv("OPENHCOLL_TEST_ROUNDS");
  return wanted != nullptr ? std::stoi(wanted) : 1;
}

/// Ranks take turns between the two packages of an EPYC. Returns what `body` does on each.
std::vector<std::size_t> on_epyc(int ranks, const Variables& variables,
                                 const std::function<std::size_t(const ProcessRank&)>& body) {
  const std::size_t bytes = ranks * sizeof(std::size_t);
  auto* results = static_cast<std::size_t*>(
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  const auto prepare = [&](int rank) {
    bound_core = rank % 2 * 64 + rank / 2;
    set_variable("HWLOC_SYNTHETIC", epyc);
    set_variable("HCOLL_SPINS", "0");
    for (const auto& [name, value] : variables) set_variable(name, value);
  };
  const JobOutcome job =
      run_processes({.ranks = ranks,
                     .prepare = prepare,
                     .body = [&](const ProcessRank& me) { results[me.rank] = body(me); },
                     .seconds = 120 * rounds()});
  EXPECT_TRUE(job.succeeded() && job.output.empty()) << job.output;
  std::vector copy(results, results + ranks);
  munmap(results, bytes);
  return copy;
}

void run_along_trees(const ProcessRank& me, int root) {
  for (const Kind kind : along_trees) {
    for (const int count : {1, 300, 1 << 16}) run_and_insist(me, kind, count, root);
  }
}

const shm::Transport& node_transport_of(const ProcessRank& me) {
  return dynamic_cast<shm::Transport&>(*runtime_of(me).engine().node_transport());
}

/// The rings from which this rank has read anything.
std::size_t peers_heard(const ProcessRank& me) {
  std::size_t heard = 0;
  for (int peer = 0; peer < me.size; ++peer) {
    heard += node_transport_of(me).source(peer).ring.consumed() != 0 ? 1 : 0;
  }
  return heard;
}

TEST(BigNode, NoRankHearsFromMoreThanFifteen) {
  const auto heard = on_epyc(128, {}, [](const ProcessRank& me) {
    run_along_trees(me, 0);
    return peers_heard(me);
  });
  EXPECT_EQ(std::ranges::max(heard), 15U);
}

TEST(BigNode, EveryCollectiveIsRightWithinTheCap) {
  const auto mapped = on_epyc(128, {}, [](const ProcessRank& me) {
    const std::byte* region = node_transport_of(me).source(me.rank).region;
    me.insist(
        preferred.first == region && preferred.bytes > mib && preferred.nodes == 1U << me.rank % 2,
        "its region is not on its NUMA node");
    for (int round = 0; round < rounds(); ++round) {
      const int root = (77 + 31 * round) % me.size;
      run_along_trees(me, root);
      for (const Kind kind : {OPENHCOLL_GATHER, OPENHCOLL_SCATTER, OPENHCOLL_ALLGATHER,
                              OPENHCOLL_ALLTOALL, OPENHCOLL_REDUCE_SCATTER_BLOCK, OPENHCOLL_SCAN}) {
        for (const int count : {1, 100, 600}) run_and_insist(me, kind, count + round, root);
      }
    }
    return shared_bytes_mapped();
  });
  EXPECT_LT(mapped[0], 128 * (2 * huge_page + kib));
  RecordProperty("shared_bytes_per_rank", static_cast<int>(mapped[0] / 128));
}

TEST(BigNode, ALowCapOnlySlowsItDown) {
  const auto mapped = on_epyc(128, {{"HCOLL_SHM_PER_RANK", "768K"}}, [](const ProcessRank& me) {
    run_along_trees(me, 77);
    return shared_bytes_mapped();
  });
  EXPECT_GT(mapped[0], 128 * 512 * kib);
  EXPECT_LE(mapped[0], 128 * 768 * kib);
}

TEST(BigNode, HasNoLevelsWithoutBasesmsocket) {
  const auto children_of_rank_0 = [](const std::string& subgroups) {
    return on_epyc(16, {{"HCOLL_SBGP", subgroups}, {"HCOLL_REDUCE_INTRA", "levels(radix=16)"}},
                   [](const ProcessRank& me) {
                     run_and_insist(me, OPENHCOLL_REDUCE, 1, 0);
                     return peers_heard(me);
                   })[0];
  };
  EXPECT_EQ(children_of_rank_0("basesmsocket,basesmuma,p2p"), 8U);
  EXPECT_EQ(children_of_rank_0("basesmuma,p2p"), 15U);
}

Variables in_nodes(int nodes) {
  return {{"HCOLL_VIRTUAL_NODES", std::to_string(nodes)}, {"OPENHCOLL_UCX_TLS", "tcp"}};
}

TEST(ManyNodes, TreeCollectivesConnectToFewPeers) {
  for (const int nodes : {16, 64}) {
    const auto endpoints = on_epyc(2 * nodes, in_nodes(nodes), [](const ProcessRank& me) {
      me.insist(endpoints_made >= 1 && endpoints_made <= 3, "it began with many connections");
      run_along_trees(me, 0);
      return endpoints_made;
    });
    const int most = static_cast<int>(std::ranges::max(endpoints));
    const auto total = static_cast<int>(std::reduce(endpoints.begin(), endpoints.end()));
    const int log_nodes = std::countr_zero(unsigned(nodes));
    EXPECT_LE(total, 2 * nodes * 4 * log_nodes);
    EXPECT_LE(most, 32 + 3 * log_nodes);  // the root of a short bcast has up to 31 children a round
    RecordProperty("most_with_" + std::to_string(nodes), most);
    RecordProperty("total_with_" + std::to_string(nodes), total);
  }
}

TEST(ManyNodes, ANodeKeepsOneTableOfAddressesInWhatItsRingsLeave) {
  // UCX's shared memory makes the addresses long: the table takes several strips, and more than the
  // 32nd of this cap that is kept for it.
  Variables variables{{"HCOLL_VIRTUAL_NODES", "24"},
                      {"HCOLL_SHM_PER_RANK", "64K"},
                      {"HCOLL_SCATTER_ALG", "direct"}};
  const auto endpoints = on_epyc(48, variables, [](const ProcessRank& me) {
    me.insist(shared_mappings().size() == 3,
              "it lacks the liveness table, the rings or the addresses");
    run_and_insist(me, OPENHCOLL_SCATTER, 1, 1);
    return endpoints_made;
  });
  EXPECT_EQ(endpoints[1], 46U);
}

TEST(ManyNodes, ContextsWithTheSameMembersShareOneLayout) {
  on_epyc(3, {}, [](const ProcessRank& me) {
    Runtime& runtime = runtime_of(me);
    const auto world = runtime.make_group({0, 1, 2}, me.rank);
    const auto reversed = runtime.make_group({2, 1, 0}, 2 - me.rank);
    const auto alone = runtime.make_group({me.rank}, 0);
    me.insist(world.use_count() == 2, "the world's context has another layout");
    me.insist(runtime.make_group({2, 1, 0}, 2 - me.rank) == reversed && reversed != world,
              "equal groups have two layouts");
    return 0;
  });
}

TEST(Limits, AWorldThatIsTooLargeIsLeftToTheHost) {
  const openhcoll_host host{
      .struct_size = sizeof host,
      .world_size = (1 << 24) + 1,
      .on_by_default = 1,
      .allgather = [](void*, void*, const void*, void*, std::size_t) { return 1; },
      .bcast = [](void*, void*, void*, std::size_t) { return 1; },
      .members = [](void*, void*, int*) { return 1; }};
  openhcoll_runtime* runtime = nullptr;
  ::testing::internal::CaptureStderr();
  EXPECT_EQ(openhcoll_init(&host, &runtime), OPENHCOLL_DECLINED);
  EXPECT_EQ(::testing::internal::GetCapturedStderr(),
            "openhcoll: 16777217 ranks are more than the limit of 16777216; the whole job runs "
            "without OpenHcoll\n");
}

}  // namespace
}  // namespace openhcoll::testing
