#include "hierarchy/copy_policy.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

#include "hierarchy/machine.hpp"

namespace openhcoll::testing {
namespace {

constexpr std::size_t never = CopyLoops::never;

CpuProfile skylake() { return {"GenuineIntel", 6, 1 * mib, 33 * mib, 2}; }
CpuProfile sapphire_rapids() { return {"GenuineIntel", 6, 2 * mib, 105 * mib, 2}; }
CpuProfile zen_3() { return {"AuthenticAMD", 0x19, 512 * kib, 32 * mib, 8}; }
CpuProfile zen_5() { return {"AuthenticAMD", 0x1a, 1 * mib, 32 * mib, 12}; }
CpuProfile neoverse() { return {"", 0, 1 * mib, 0, 0}; }

TEST(CopyPolicy, AMeshPrefetchesAndCopiesLongMessagesOnce) {
  const CopyPolicy expected{{Sweep::prefetching, 4 * mib, never}, 0, 256 * kib, never};
  for (const CpuProfile& cpu : {skylake(), neoverse(), CpuProfile()}) {
    for (const MachineLoad load : {MachineLoad{2, 2}, {64, 32}, {8, 8, true}}) {
      EXPECT_EQ(copy_policy_for(cpu, load), expected) << cpu.vendor << ", " << load.ranks;
    }
  }
  EXPECT_EQ(copy_policy_for(sapphire_rapids(), {}),
            (CopyPolicy{{Sweep::prefetching, 8 * mib, never}, 0, 512 * kib, never}));
}

TEST(CopyPolicy, ChipletsStreamTheirResults) {
  EXPECT_EQ(copy_policy_for(zen_3(), {}).loops, (CopyLoops{Sweep::in_quarters, 4 * mib, 4 * mib}));
  EXPECT_EQ(copy_policy_for(zen_5(), {}).loops, (CopyLoops{Sweep::straight, 4 * mib, 4 * mib}));
}

TEST(CopyPolicy, AFewRanksOnChipletsCopyTwiceWhileTheSlotsFitTheL3) {
  const CopyPolicy pair =
      copy_policy_for(zen_5(), {.ranks = 2, .ranks_on_my_l3 = 2, .slow_kernel_copies = false});
  EXPECT_EQ(pair.single_copy_from, 2 * mib);
  EXPECT_EQ(pair.single_copy_below, 4 * mib);
  for (const MachineLoad load : {MachineLoad{5, 2}, {2, 2, true}}) {
    EXPECT_EQ(copy_policy_for(zen_5(), load).single_copy_from, 256 * kib);
    EXPECT_EQ(copy_policy_for(zen_5(), load).single_copy_below, never);
  }
}

TEST(CopyPolicy, SlowCopiesByTheKernelAreNeverSharedNorMadeByAFewRanksOnChiplets) {
  const CopyPolicy pair = copy_policy_for(zen_5(), {2, 2, false, true});
  EXPECT_GE(pair.single_copy_from, pair.single_copy_below);
  for (const CpuProfile& cpu : {skylake(), zen_5()}) {
    EXPECT_FALSE(copy_policy_for(cpu, {16, 8, false, true}).shares_single_copies);
    EXPECT_FALSE(copy_policy_for(cpu, {16, 8, true, false}).shares_single_copies);
    EXPECT_TRUE(copy_policy_for(cpu, {16, 8, false, false}).shares_single_copies);
  }
}

TEST(CopyPolicy, SlotsRotateOnChipletsUnlessCoresAreShared) {
  EXPECT_EQ(copy_policy_for(zen_3(), {64, 8}).rotating_slot_bytes, 512 * kib);
  EXPECT_EQ(copy_policy_for(zen_3(), {16, 2}).rotating_slot_bytes, 2 * mib);
  EXPECT_EQ(copy_policy_for(zen_3(), {128, 16, true}).rotating_slot_bytes, 0U);
}

/// Two machines of 16 ranks, with `l3_of(index)` for each rank's L3 cache.
MachineLoad load_with(int (*l3_of)(int)) {
  const Localities localities(32, [&](int process) {
    return Locality{.machine = static_cast<std::uint64_t>(process / 16),
                    .binding = {.l3_cache = l3_of(process % 16)}};
  });
  return load_of(localities, 17, zen_3(), false);
}

TEST(CopyPolicy, OnlyTheRanksOfOneChipletShareItsL3) {
  EXPECT_EQ(load_with([](int index) { return index / 2; }).ranks, 16);
  EXPECT_EQ(load_with([](int index) { return index / 2; }).ranks_on_my_l3, 2);
  EXPECT_EQ(load_with([](int index) { return index / 8; }).ranks_on_my_l3, 8);
  EXPECT_EQ(load_with([](int /*index*/) { return CpuBinding::unknown; }).ranks_on_my_l3, 2);
}

TEST(CopyPolicy, IsDescribed) {
  EXPECT_EQ(describe_copy_policy(zen_5(), 2, true),
            "processor:   AuthenticAMD, family 26, L2 1M, L3 32M\n"
            "copy policy, with a rank on each core:\n"
            "  loops:            straight\n"
            "  streamed results: from 4M\n"
            "  next slot:        the one free longest, among 4M\n"
            "  single copies:    never\n");
}

TEST(CpuProfile, HasTheSizeOfOneCacheOfEachLevel) {
  ASSERT_EQ(
      setenv("HWLOC_SYNTHETIC", "package:2 l3:4(size=33554432) l2:8(size=524288) core:1 pu:1", 1),
      0);
  const CpuProfile cpu = discover().cpu;
  unsetenv("HWLOC_SYNTHETIC");
  EXPECT_EQ(cpu.l2_bytes, 512 * kib);
  EXPECT_EQ(cpu.l3_bytes, 32 * mib);
  EXPECT_EQ(cpu.l3_caches, 8);
}

TEST(CpuProfile, HasTheVendorAndFamilyThatLinuxShows) {
  std::ifstream file("/proc/cpuinfo");
  std::string word;
  while (file >> word && word != "vendor_id") continue;
  CpuProfile shown;
  if (!(file >> word >> shown.vendor >> word >> word >> word >> shown.family))
    GTEST_SKIP() << "Linux shows no vendor";
  const CpuProfile cpu = discover().cpu;
  EXPECT_EQ(cpu.vendor, shown.vendor);
  EXPECT_EQ(cpu.family, shown.family);
}

}  // namespace
}  // namespace openhcoll::testing
