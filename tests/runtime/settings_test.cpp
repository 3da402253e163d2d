#include "runtime/config/settings.hpp"

#include <gtest/gtest.h>

#include "base/text.hpp"
#include "runtime/config/options.hpp"
#include "tests/runtime/settings_support.hpp"

namespace openhcoll::testing {
namespace {

using Names = std::vector<std::string>;

Names left_to_host(const Variables& variables) {
  const Settings settings = accepted(variables);
  Names names;
  for (const Kind kind : all_kinds) {
    for (const Form form : all_forms) {
      if (!settings.takes[kind][form]) names.push_back(name_of(kind, form));
    }
  }
  return names;
}

TEST(Settings, Defaults) {
  const Settings settings = accepted({});
  EXPECT_EQ(settings.enable, std::nullopt);
  EXPECT_EQ(left_to_host({}), Names());
  EXPECT_EQ(settings.smallest_communicator, 1);
  EXPECT_EQ(settings.virtual_nodes, VirtualNodes());
  EXPECT_FALSE(settings.statistics_table);
  EXPECT_EQ(settings.verbose, 0);
  EXPECT_EQ(settings.slot_count, std::nullopt);
  EXPECT_EQ(settings.slot_bytes, 64 * kib);
  EXPECT_EQ(settings.single_copy_threshold, std::nullopt);
  EXPECT_EQ(settings.rendezvous_threshold, 0U);
  EXPECT_EQ(settings.spins_before_yield, 200);
  EXPECT_TRUE(settings.rules.empty());
}

TEST(Settings, AnEmptyValueCountsAsUnset) {
  Variables blank{{"HCOLL_VERBOS", ""}};
  for (const Variable& variable : all_variables()) blank[variable.name] = " ";
  EXPECT_EQ(accepted(blank), accepted({}));
}

TEST(Settings, BooleansAsPeopleTypeThem) {
  for (const char* yes : {"1", "y", "YES", " On ", "True\r"}) {
    EXPECT_EQ(accepted({{"HCOLL_ENABLE", yes}}).enable, true) << yes;
    EXPECT_EQ(main_switch({.variables = {{"HCOLL_ENABLE", yes}}}), true) << yes;
  }
  for (const char* no : {"0", "N", "no", "\tOFF", "false "}) {
    EXPECT_EQ(accepted({{"HCOLL_ENABLE", no}}).enable, false) << no;
    EXPECT_EQ(main_switch({.variables = {{"HCOLL_ENABLE", no}}}), false) << no;
  }
  EXPECT_EQ(main_switch({.variables = {{"HCOLL_ENABLE", "maybe"}}}), std::nullopt);
}

TEST(Settings, SizesAsPeopleTypeThem) {
  for (const char* size : {"1048576", "1048576B", "1024k", " 1 M ", "1mb", "1MiB"}) {
    EXPECT_EQ(accepted({{"HCOLL_SHM_SLOT_SIZE", size}}).slot_bytes, mib) << size;
  }
  for (const char* size : {"K", "-4K", "1.5M", "4KK", "4T", "0x1000", "17179869184G"}) {
    EXPECT_EQ(parse_size(size), std::nullopt) << size;
  }
}

TEST(Settings, Values) {
  const Settings settings = accepted({{"HCOLL_MIN_RANKS", "4"},
                                      {"HCOLL_SHM_SLOTS", "4096"},
                                      {"HCOLL_SINGLE_COPY_THRESHOLD", "Off"},
                                      {"HCOLL_RENDEZVOUS_THRESHOLD", "2g"},
                                      {"HCOLL_SPINS", "0"},
                                      {"HCOLL_VERBOSE", "2"},
                                      {"HCOLL_STATS", " Out/Run.JSON"},
                                      {"HCOLL_MAIN_IB", "mlx5_0:1, mlx5_1:1"}});
  EXPECT_EQ(settings.smallest_communicator, 4);
  EXPECT_EQ(settings.slot_count, 4096);
  EXPECT_EQ(settings.single_copy_threshold, SIZE_MAX);
  EXPECT_EQ(settings.rendezvous_threshold, 2048 * mib);
  EXPECT_EQ(settings.spins_before_yield, 0);
  EXPECT_EQ(settings.verbose, 2);
  EXPECT_EQ(settings.statistics_file, "Out/Run.JSON");
  EXPECT_FALSE(settings.statistics_table);
  EXPECT_EQ(settings.network_devices, "mlx5_0:1,mlx5_1:1");

  EXPECT_TRUE(accepted({{"HCOLL_STATS", "yes"}}).statistics_table);
  EXPECT_EQ(accepted({{"HCOLL_VERBOSE", "on"}}).verbose, 1);
  EXPECT_EQ(accepted({{"HCOLL_SINGLE_COPY_THRESHOLD", "0"}}).single_copy_threshold, 0U);
}

TEST(Settings, ProgressCpusKeepTheirOrder) {
  EXPECT_EQ(accepted({{"HCOLL_PROGRESS_CPUS", "15, 08-10,7,7"}}).progress_cpus,
            (std::vector{15, 8, 9, 10, 7, 7}));
  EXPECT_TRUE(accepted({{"HCOLL_PROGRESS_CPUS", "Any"}}).progress_on_any_cpu);
  for (const char* list : {"3x5", "3-", "5-3", "1-2-3", "1,,2", "0-4000000000"}) {
    EXPECT_TRUE(mentions(refusal("HCOLL_PROGRESS_CPUS", list), "expected a list of CPUs"));
  }
}

TEST(Settings, VirtualNodes) {
  const auto nodes = [](const char* value) {
    return accepted({{"HCOLL_VIRTUAL_NODES", value}}).virtual_nodes;
  };
  EXPECT_EQ(nodes("3"), VirtualNodes{.count = 3});
  EXPECT_EQ(nodes("off"), VirtualNodes());
  EXPECT_EQ(nodes("0, 1 ,1,0").node_of_rank, (std::vector{0, 1, 1, 0}));
  EXPECT_TRUE(mentions(refusal("HCOLL_VIRTUAL_NODES", "0,1,1"), "4 ranks, but it lists 3"));
}

TEST(Settings, EachSwitchCoversOneFormOfOneCollective) {
  for (const Kind kind : all_kinds) {
    for (const Form form : all_forms) {
      const std::string name = name_of(kind, form);
      EXPECT_EQ(left_to_host({{"HCOLL_ENABLE_" + upper_case(name), "0"}}), Names{name});
      EXPECT_EQ(left_to_host({{"HCOLL_ML_DISABLE_" + upper_case(name), "1"}}), Names{name});
    }
  }
}

TEST(Settings, OffWinsOverOn) {
  EXPECT_EQ(left_to_host({{"HCOLL_ENABLE_BCAST", "1"}, {"HCOLL_ML_DISABLE_BCAST", "1"}}),
            Names{"bcast"});
  EXPECT_EQ(left_to_host({{"HCOLL_ENABLE_IBCAST", "0"}, {"HCOLL_ENABLE_NBC", "1"}}),
            Names{"ibcast"});
  const Names nonblocking = left_to_host({{"HCOLL_ENABLE_NBC", "0"}});
  EXPECT_EQ(nonblocking.size(), kind_count);
  for (const std::string& name : nonblocking) EXPECT_TRUE(name.starts_with('i')) << name;
}

TEST(Settings, ABadValueGetsOneLineAndTheDefault) {
  EXPECT_EQ(refusal("HCOLL_SHM_SLOTS", "1"),
            "HCOLL_SHM_SLOTS=\"1\" is ignored: expected a count from 2 to 4096, or auto");
  for (const Variable& variable : all_variables()) {
    if (variable.name == "HCOLL_MAIN_IB" || variable.name == "HCOLL_MCAST_INTERFACE" ||
        variable.name.ends_with("_FILE")) {
      continue;
    }
    const std::string line = refusal(variable.name, "two\nlines");
    EXPECT_TRUE(line.starts_with(variable.name + "=\"two lines\"")) << line;
    EXPECT_TRUE(mentions(line, "expected"));
  }
  for (const auto& [name, value] : Variables{{"HCOLL_SHM_SLOTS", "4097"},
                                             {"HCOLL_SHM_SLOT_SIZE", "4095"},
                                             {"HCOLL_SPINS", "4294967297"},
                                             {"HCOLL_MIN_RANKS", "-1"},
                                             {"HCOLL_VERBOSE", "3"},
                                             {"HCOLL_STATS", "run.csv"},
                                             {"HCOLL_TIMEOUT", "-1"},
                                             {"HCOLL_TIMEOUT_ACTION", "stop"},
                                             {"HCOLL_TRACE", "1"},
                                             {"HCOLL_VIRTUAL_NODES", "0,1,,0"}}) {
    EXPECT_TRUE(mentions(refusal(name, value), value));
  }
}

TEST(Settings, ANearMissGetsASuggestion) {
  for (const auto& [typed, meant] : Variables{{"HCOLL_ENABLED", "HCOLL_ENABLE"},
                                              {"HCOLL_STAT", "HCOLL_STATS"},
                                              {"HCOLL_verbose", "HCOLL_VERBOSE"},
                                              {"HCOLL_ENABLE_BCATS", "HCOLL_ENABLE_BCAST"},
                                              {"HCOLL_IBCAST_ALGO", "HCOLL_BCAST_ALG"}}) {
    EXPECT_TRUE(mentions(refusal(typed, "1"), "did you mean " + meant + '?'));
  }
}

TEST(Settings, OtherUnknownNamesAreSilentUnlessVerbose) {
  EXPECT_EQ(accepted({{"HCOLL_DIR", "/opt"}, {"HCOLL_LIB", "/opt"}, {"HCOLL_", "1"}}),
            accepted({}));
  const Parsed verbose = parsed({{"HCOLL_DIR", "/opt"}, {"HCOLL_VERBOSE", "1"}});
  EXPECT_EQ(verbose.warnings, Names{"HCOLL_DIR is ignored: there is no such option"});
}

TEST(Settings, NamesFromOldJobScriptsAreAcceptedSilently) {
  const Variables verbose{{"HCOLL_VERBOSE", "1"}};
  Variables script = verbose;
  for (const std::string name :
       {"ENABLE_MCAST", "BCOL_P2P_ALLREDUCE_SHARP_MAX", "BCOL", "RCACHE", "CONTEXT_CACHE_ENABLE",
        "GPU_ENABLE", "ALLREDUCE_ZCOPY_TUNE", "BCOL_UCX_P2P_PRECONNECT_NP", "ML_BUFFER_SIZE"}) {
    script["HCOLL_" + name] = "^anything";
  }
  script["HCOLL_SBGP"] = "basesmsocket,basesmuma,p2p";
  EXPECT_EQ(accepted(script), accepted(verbose));
}

TEST(Settings, RanksDifferOnlyInMeaning) {
  const Variables mine{{"HCOLL_STATS", "yes"},       {"HCOLL_SHM_SLOT_SIZE", "65536"},
                       {"HCOLL_BCAST_ALG", "FLAT"},  {"HCOLL_SCAN_ALG", "flat"},
                       {"HCOLL_ENABLE_IBCAST", "0"}, {"HCOLL_DIR", "/opt"},
                       {"HCOLL_RCACHE", "1"}};
  const Variables theirs{{"HCOLL_STATS", "1"}, {"HCOLL_BCAST_ALG", "flat"}, {"HCOLL_SPINS", "5"}};
  EXPECT_EQ(differing_options(mine, theirs),
            (Names{"HCOLL_ENABLE_IBCAST", "HCOLL_SPINS", "HCOLL_SCAN_ALG"}));
}

TEST(Settings, ASourceTravelsUnchanged) {
  const SettingsSource sent{.variables = {{"HCOLL_A", ""}, {"HCOLL_\xfe", "3:x=\n\xff"}},
                            .tuning_file_text = std::string("1:\0 2", 5),
                            .tuning_file_error = "gone"};
  const SettingsSource received = SettingsSource::deserialised(sent.serialised());
  EXPECT_EQ(received.variables, sent.variables);
  EXPECT_EQ(received.tuning_file_text, sent.tuning_file_text);
  EXPECT_EQ(received.tuning_file_error, sent.tuning_file_error);
  EXPECT_TRUE(SettingsSource::deserialised(SettingsSource().serialised()).variables.empty());
}

TEST(Settings, OnlyOurNamesComeFromTheEnvironment) {
  setenv("HCOLL_FROM_TEST", "a=b", 1);
  setenv("NOT_HCOLL_FROM_TEST", "1", 1);
  const Variables variables = SettingsSource::from_environment().variables;
  EXPECT_EQ(value_of(variables, "HCOLL_FROM_TEST"), "a=b");
  EXPECT_FALSE(variables.contains("NOT_HCOLL_FROM_TEST"));
}

}  // namespace
}  // namespace openhcoll::testing
