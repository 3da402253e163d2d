// The advisor's arithmetic, what the tuner takes from a recording, and the cures of hcoll-check.
#include "tools/advise/advice.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tools/check/cures.hpp"
#include "tools/tune/bands.hpp"
#include "tools/tune/options.hpp"

namespace openhcoll::advise {
namespace {

std::string stored_text() {
  return RecordedRun::read_text(SOURCE_TREE "/tests/tools/recording_version_1.json");
}
RecordedRun stored() { return RecordedRun::parse(stored_text(), "stored"); }

bench::Summary replay_of(double host_us, double low, double speedup, double high) {
  return {.ours_us = host_us / speedup,
          .host_us = host_us,
          .speedup = speedup,
          .speedup_low = low,
          .speedup_high = high};
}

Advice advice_on(std::size_t index, const bench::Summary& times) {
  const RecordedRun run = stored();
  return {run, {{run.calls[index], times}}, "Some MPI"};
}

TEST(Recording, Version1GivesMeansOverTheRanks) {
  const RecordedRun run = stored();
  ASSERT_EQ(run.calls.size(), 4U);
  EXPECT_EQ(run.program, "solver");
  EXPECT_EQ(run.calls[0].count, 100'000);
  EXPECT_EQ(run.calls[0].working_seconds(), 2);
  EXPECT_TRUE(!run.calls[1].is_plain && run.calls[1].ranks == 2 && run.calls[1].bytes == 65536);
  EXPECT_TRUE(run.calls[3].kind == OPENHCOLL_REDUCE && run.calls[3].form == OPENHCOLL_NONBLOCKING);
  EXPECT_EQ(RecordedRun::parse("\xEF\xBB\xBF" + stored_text() + "\r\n", "").calls.size(), 4U);
}

TEST(Recording, ABadOneIsRefusedWithItsCause) {
  const std::vector<std::tuple<std::string, nlohmann::json, std::string>> changes{
      {"/recording_version", 2, "newer"}, {"/seconds", 0, "seconds"},
      {"/calls/0/ranks", 5, "ranks"},     {"/calls/0/bytes", -1, "bytes"},
      {"/calls/1/nodes", "two", "nodes"}, {"/calls/0/collective", "sum", "no collective"}};
  for (const auto& [path, value, cause] : changes) {
    nlohmann::json json = nlohmann::json::parse(stored_text());
    json[nlohmann::json::json_pointer(path)] = value;
    try {
      RecordedRun::parse(json.dump(), "file");
      ADD_FAILURE() << path;
    } catch (const std::runtime_error& error) {
      EXPECT_NE(std::string(error.what()).find(cause), std::string::npos) << error.what();
    }
  }
}

TEST(Advice, WaitingIsNeverSaved) {
  const Advice advice = advice_on(0, replay_of(20, 2, 2, 2));
  EXPECT_DOUBLE_EQ(advice.collective_share, 0.3);
  EXPECT_DOUBLE_EQ(advice.waiting_share, 0.1);
  EXPECT_DOUBLE_EQ(advice.speedup.likely, 10.0 / 9);
  EXPECT_DOUBLE_EQ(advice_on(0, replay_of(50, 1e9, 1e9, 1e9)).rows[0].saving().high, 2 - 2e-9);
}

TEST(Advice, TheRangeSpansSavingTheSameTimeAndTheSameShare) {
  const Estimate saving = advice_on(0, replay_of(10, 2, 2, 2)).rows[0].saving();
  EXPECT_DOUBLE_EQ(saving.low, 0.5);
  EXPECT_DOUBLE_EQ(saving.high, 1);
  EXPECT_TRUE(saving.low < saving.likely && saving.likely < saving.high);
}

TEST(Advice, TimeThatTheReplayCannotExplainIsNotPromised) {
  EXPECT_NE(advice_on(0, replay_of(0.1, 2, 2, 2)).verdict().find("by under 1%"), std::string::npos);
}

TEST(Advice, ALossIsPredictedAsOne) {
  EXPECT_LT(advice_on(0, replay_of(20, 0.4, 0.5, 0.55)).speedup.high, 1);
}

TEST(Advice, ANonblockingCallMayGainNothing) {
  RecordedRun run = stored();
  EXPECT_EQ(advice_on(3, replay_of(10, 2, 2, 2)).speedup.high, 1) << "it took no time";
  run.calls[3].seconds = 1;
  const Advice advice(run, {{run.calls[3], replay_of(10, 2, 2, 2)}}, "Some MPI");
  EXPECT_EQ(advice.speedup.low, 1);
  EXPECT_GT(advice.speedup.high, 1.05);
}

TEST(Advice, SaysWhenTheMachineIsTooNoisy) {
  EXPECT_FALSE(advice_on(0, replay_of(20, 1.9, 2, 2.1)).is_too_noisy);
  const Advice advice = advice_on(0, replay_of(20, 0.6, 1.1, 2));
  for (const std::string& report : {advice.as_text(), advice.as_page()}) {
    EXPECT_NE(report.find("too noisy to tell"), std::string::npos);
    EXPECT_EQ(report.find("would be about"), std::string::npos);
  }
}

TEST(TuningForARecording, KeepsWhatTheProgramCallsOnThatShape) {
  const Shape shape{.ranks = 4, .nodes = 2, .most_per_node = 2, .on_my_node = 2};
  tune::Options options;
  options.narrow_to(stored(), shape);
  EXPECT_EQ(options.kinds, (std::vector{OPENHCOLL_ALLREDUCE, OPENHCOLL_REDUCE}));
  const std::vector bands =
      tune::bands_of(OPENHCOLL_REDUCE, {}, {}, {shape}, options.called_sizes_of(OPENHCOLL_REDUCE));
  ASSERT_EQ(bands.size(), 1U);
  EXPECT_TRUE(bands[0].bytes.contains(1024));
}

TEST(Cures, ComeFromTheRowOfTheCause) {
  const auto cure = [](const char* message) { return check::cure_for(message).value_or("none"); };
  EXPECT_EQ(cure("rank 3 is not hooked; the whole job runs without OpenHcoll"),
            "Start every rank through hcoll-run.");
  EXPECT_TRUE(cure("rank 0: ulimit -l is below the 256M that RDMA needs; the host's own messages "
                   "are used in place of UCX")
                  .starts_with("Set it to unlimited"));
  EXPECT_NE(cure("HCOLL_SPINS=\"x\" is ignored: expected a count"), "none");
  EXPECT_EQ(cure("zzz"), "none");
}

}  // namespace
}  // namespace openhcoll::advise
