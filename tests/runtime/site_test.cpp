// The site file, the names of reports, and the host as a rule's choice.
#include <gtest/gtest.h>

#include <fstream>

#include "runtime/config/rules/selector.hpp"
#include "runtime/config/site_file.hpp"
#include "runtime/monitor/report_file.hpp"
#include "tests/support/temporary_folder.hpp"

namespace openhcoll::testing {
namespace {

using Strings = std::vector<std::string>;

class Site : public ::testing::Test {
 protected:
  SettingsSource source_from(const std::string& text, Variables variables = {}) {
    std::ofstream(file) << text;
    variables["HCOLL_SITE_FILE"] = file;
    SettingsSource source{.variables = variables, .program = "vasp_std"};
    source.read_site_file();
    return source;
  }

  TemporaryFolder folder;
  std::string file = folder.path / "openhcoll.toml";
  Strings warnings;
};

TEST_F(Site, GivesDefaultsThatVariablesOverride) {
  const SettingsSource source = source_from(
      "version = 1\n[defaults]\nHCOLL_SPINS = 7\nHCOLL_CHECK = true\nHCOLL_TIMEOUT = "
      "0.5\nHCOLL_MIN_RANKS = \"3\"\nHCOLL_VERBOSE = 1\n",
      {{"HCOLL_MIN_RANKS", "5"}, {"HCOLL_VERBOSE", ""}});
  const Settings settings =
      parse_settings(SettingsSource::deserialised(source.serialised()), {}, warnings);
  EXPECT_TRUE(settings.spins_before_yield == 7 && settings.check &&
              settings.timeout_seconds == 0.5);
  EXPECT_TRUE(settings.smallest_communicator == 5 && settings.verbose == 0);
  EXPECT_EQ(source.origins.at("HCOLL_SPINS"), file + ":3");
  EXPECT_FALSE(source.origins.contains("HCOLL_MIN_RANKS"));
  EXPECT_EQ(warnings, Strings());
}

TEST_F(Site, ABadDefaultGetsOneLineWithItsPlaceAndTheOthersHold) {
  const SettingsSource source = source_from(
      "version = 1\n[defaults]\nHCOLL_SPINS = \"x\"\nHCOLL_NONSENSE = 1\nHCOLL_CHECK = 1");
  EXPECT_TRUE(
      parse_settings(SettingsSource::deserialised(source.serialised()), {}, warnings).check);
  ASSERT_EQ(warnings.size(), 2U);
  EXPECT_TRUE(warnings[0].starts_with(file + ":3: HCOLL_SPINS")) << warnings[0];
  EXPECT_TRUE(warnings[1].starts_with(file + ":4: HCOLL_NONSENSE")) << warnings[1];
}

TEST_F(Site, AnyOtherMistakeNamesItsLine) {
  for (const char* rest : {"\nleave_alone = \"vasp\"", "\nleave_alone = [1]", "\nleave_alon = []",
                           "\nleave_alone = [\"a", "\ndefaults = 1", "[defaults]\nleave_alone = []",
                           "[defaults]\nHCOLL_ENABLE = 0", "[defaults]\nHCOLL_SPINS = []",
                           "[defaults]\nHCOLL_STATS = \"/j\xF6rg.json\""}) {
    const std::string error = source_from("version = 1\n" + std::string(rest)).site_file_error;
    EXPECT_TRUE(error.starts_with(file + ":3: ")) << rest << ": " << error;
  }
  EXPECT_NE(source_from("version = 2").site_file_error.find("newer"), std::string::npos);
}

TEST_F(Site, WorksAsEditorsSaveIt) {
  const std::string rest = "version = 1\r\n[defaults]\r\n\tHCOLL_STATS = \"/j\xC3\xB6rg/%j.json\" ";
  EXPECT_EQ(source_from("\xEF\xBB\xBF# caf\xC3\xA9\r\n" + rest).variables["HCOLL_STATS"],
            "/j\xC3\xB6rg/%j.json");
  EXPECT_TRUE(source_from("# caf\xE9\nversion = 1\nleave_alone = ['vasp*']").is_left_alone);
}

TEST_F(Site, LeavesAProgramAloneUnlessItsJobAsks) {
  const std::string text = "version = 1\nleave_alone = [\"vasp*\"]";
  EXPECT_EQ(main_switch(source_from(text, {{"HCOLL_ENABLE", "auto"}})), false);
  EXPECT_EQ(main_switch(source_from(text, {{"HCOLL_ENABLE", "1"}})), true);
  EXPECT_EQ(main_switch(source_from("version = 1", {{"HCOLL_ENABLE", " Auto"}})), true);
}

TEST(SiteFile, MatchesNamesAndPaths) {
  const SiteFile file{.leave_alone = {"pw.x", "/opt/old/*"}};
  EXPECT_TRUE(file.leaves_alone("pw.x", "/usr/bin/pw-7"));
  EXPECT_TRUE(file.leaves_alone("link", "/usr/bin/pw.x"));
  EXPECT_TRUE(file.leaves_alone("solver", "/opt/old/bin/solver"));
  EXPECT_FALSE(file.leaves_alone("pw.x2", "/opt/older/pw.x2"));
}

TEST(ReportPath, AProgramsNameCannotLeaveItsPlace) {
  const Settings settings{.program = "../a b/%j\n", .job_id = "17.pbs"};
  EXPECT_EQ(report_path("/s/%j-%p-%r-%%p-%x.json", settings, 0xabc),
            "/s/17.pbs-_._a_b__j_-abc-%p-%x.json");
  EXPECT_EQ(report_path("/%j.json", {}, 0xabc), "/abc.json");
}

TEST(HostRule, HoldsForItsSizesButNeverForAStep) {
  Strings warnings;
  const Rules rules = parse_settings({.variables = Variables{{"HCOLL_ALLREDUCE_ALG", "host:1K-4K"},
                                                             {"HCOLL_REDUCE_ALG", "Host"}}},
                                     {}, warnings)
                          .rules;
  for (const Shape& shape : {Shape{4, 1, 4, 4}, Shape{4, 2, 2, 2}, Shape{4, 4, 1, 1}}) {
    for (const std::size_t bytes : {1023, 1024, 4096, 4097}) {
      const auto plan = [&](Traits traits) {
        return explain_plan(rules, OPENHCOLL_ALLREDUCE, shape, traits, {}, bytes).plan;
      };
      EXPECT_EQ(plan({}).is_for_host(), bytes == 1024 || bytes == 4096) << bytes;
      EXPECT_EQ(plan({.internal = true}),
                explain_plan({}, OPENHCOLL_ALLREDUCE, shape, {}, {}, bytes).plan);
    }
  }
}

TEST(HostRule, TakesNoSizesThatSomeRanksDoNotKnow) {
  Strings warnings;
  EXPECT_TRUE(parse_settings({.variables = Variables{{"HCOLL_ALLTOALLV_ALG", "host:0-4K"},
                                                     {"HCOLL_BCAST_INTER", "host"}}},
                             {}, warnings)
                  .rules.empty());
  ASSERT_EQ(warnings.size(), 2U);
  EXPECT_NE(warnings[0].find("not all ranks know the size"), std::string::npos) << warnings[0];
}

TEST(Subgroups, IbnetIsTheNetwork) {
  Strings warnings;
  EXPECT_EQ(
      parse_settings({.variables = Variables{{"HCOLL_SBGP", "basesmuma,ibnet"}}}, {}, warnings),
      parse_settings({.variables = Variables{{"HCOLL_SBGP", "basesmuma,p2p"}}}, {}, warnings));
  EXPECT_EQ(warnings, Strings());
}

}  // namespace
}  // namespace openhcoll::testing
