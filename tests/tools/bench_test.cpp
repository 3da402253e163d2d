#include "tools/bench/bench.hpp"

#include <gtest/gtest.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "tests/support/temporary_folder.hpp"
#include "tools/bench/memory.hpp"
#include "tools/bench/report.hpp"
#include "tools/common/preload.hpp"
#include "tools/plot/plot.hpp"

namespace openhcoll::bench {
namespace {

namespace fs = std::filesystem;

using testing::TemporaryFolder;
using Strings = std::vector<std::string>;
using Sizes = std::vector<std::size_t>;

Options options_from(const Strings& arguments) {
  const CommandLine command_line = parse_command_line(arguments);
  EXPECT_EQ(command_line.reply, "");
  return command_line.options.value_or(Options{});
}

Strings collectives_from(const Strings& arguments) {
  Strings names;
  for (const Collective& one : options_from(arguments).collectives) names.push_back(one.name());
  return names;
}

Sizes cell_sizes_from(const Strings& arguments, int ranks) {
  Sizes sizes;
  for (const Cell& cell : options_from(arguments).cells(ranks)) sizes.push_back(cell.bytes);
  return sizes;
}

::testing::AssertionResult has(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
}

TEST(Preload, ShimGoesFirstAndOnceButBehindASanitizer) {
  const std::string shim = "/new/libopenhcoll-preload.so";
  EXPECT_EQ(with_shim_first("", shim), shim);
  EXPECT_EQ(with_shim_first(":a.so  b.so:", shim), shim + ":a.so:b.so");
  EXPECT_EQ(with_shim_first("a.so:/old/libopenhcoll-preload.so", shim), shim + ":a.so");
  EXPECT_EQ(with_shim_first("/lib/libasan.so.8 a.so", shim), "/lib/libasan.so.8:" + shim + ":a.so");
}

TEST(BenchOptions, NamesCollectivesAndForms) {
  EXPECT_EQ(collectives_from({}).size(), 22);
  EXPECT_EQ(collectives_from({"--forms", "all"}).size(), 66);
  EXPECT_EQ(collectives_from({"-c", " Bcast, iscan", "-c", "gather_init,bcast"}),
            (Strings{"bcast", "iscan", "gather_init"}));
  EXPECT_EQ(collectives_from({"-c", "scan,ibcast", "-f", "persistent,blocking"}),
            (Strings{"scan", "scan_init", "ibcast"}));
}

TEST(BenchOptions, ReadsSizesAndRanges) {
  EXPECT_EQ(options_from({"-s", "0, 3b,4k,2MiB,1 GB"}).sizes,
            (Sizes{0, 3, 4096, 2 << 20, 1 << 30}));
  EXPECT_EQ(options_from({"-s", "0:4,4,256-1K"}).sizes, (Sizes{0, 1, 2, 4, 256, 512, 1024}));
  EXPECT_EQ(options_from({"--sizes=8:1000:8"}).sizes, (Sizes{8, 64, 512}));
}

TEST(BenchOptions, FitsSizesToEachCollective) {
  EXPECT_EQ(cell_sizes_from({"-c", "barrier,bcast,reduce", "-s", "1,2,12"}, 2),
            (Sizes{0, 1, 2, 12, 8, 16}));
  EXPECT_EQ(cell_sizes_from({"-c", "alltoall"}, 2), (Sizes{8, 512, 32 * kib, mib}));
  EXPECT_EQ(cell_sizes_from({"-c", "alltoall"}, 2000), (Sizes{8, 512}));
}

TEST(BenchOptions, FormatFollowsTheFileUnlessGiven) {
  EXPECT_EQ(options_from({"-o", "a.JSON"}).format, Format::json);
  EXPECT_EQ(options_from({"--format", "csv", "-o", "a.json"}).format, Format::csv);
  EXPECT_EQ(options_from({"-o", "a.html"}).format, Format::html);
  EXPECT_EQ(options_from({"-o", "a.txt"}).format, Format::table);
}

TEST(BenchOptions, AnErrorGetsOneLineThatNamesIt) {
  const std::vector<Strings> bad_arguments{{"--collectives", "broadcast"},
                                           {"--forms", "lazy"},
                                           {"--type", "half"},
                                           {"--op", "band"},
                                           {"--sizes", "4x"},
                                           {"--sizes", "1.5M"},
                                           {"--sizes", "1M:8"},
                                           {"--sizes", "8:"},
                                           {"--sizes", "8:64:1"},
                                           {"--sizes", "17G"},
                                           {"--sizes", "99999999999999999999"},
                                           {"--rounds", "0"},
                                           {"--rounds", "2.5"},
                                           {"--time", "nan"},
                                           {"--format", "xml"},
                                           {"--overlap", "lazy"},
                                           {"--colour"},
                                           {"--rounds"},
                                           {"allreduce"}};
  for (const Strings& arguments : bad_arguments) {
    const CommandLine command_line = parse_command_line(arguments);
    EXPECT_FALSE(command_line.options);
    EXPECT_EQ(command_line.exit_status, 2);
    EXPECT_EQ(command_line.reply.find('\n'), command_line.reply.size() - 1);
    for (const std::string& word : arguments) EXPECT_TRUE(has(command_line.reply, word));
  }
}

TEST(BenchOptions, HelpAndVersionAreNoErrors) {
  EXPECT_TRUE(has(parse_command_line({"--help"}).reply, "--sizes"));
  EXPECT_TRUE(has(parse_command_line({"--version"}).reply, OPENHCOLL_VERSION));
  EXPECT_EQ(parse_command_line({"--help"}).exit_status, 0);
}

TEST(BenchSummary, SpeedupIsTheMedianOfEachRoundsRatio) {
  const Summary summary = summarise(std::vector<RoundTimes>{{1, 4}, {2, 2}, {10, 30}});
  EXPECT_DOUBLE_EQ(summary.ours_us, 2);
  EXPECT_DOUBLE_EQ(summary.host_us, 4);
  EXPECT_DOUBLE_EQ(summary.speedup, 3);
  EXPECT_DOUBLE_EQ(summary.speedup_low, 2);
  EXPECT_DOUBLE_EQ(summary.speedup_high, 3.5);
}

Report sample_report() {
  const Collective sum{OPENHCOLL_ALLREDUCE, OPENHCOLL_NONBLOCKING};
  return {.job = {.ranks = 4, .mpi = "Some MPI", .adapter = "pmpi"},
          .variables = {{"HCOLL_ENABLE", "1"}},
          .results = {{{sum, 8, Type::float64}, Outcome::handled, {0.5, 1, 2, 1.5, 2.5}, 3, 100},
                      {{sum, 16, Type::float64}, Outcome::handled, {1, 8, 8, 7, 9}, 3, 50},
                      {{sum, 32, Type::float64}, Outcome::left_to_host, {7, 7, 1, 1, 1}, 3, 9},
                      {{sum, 64, Type::float64}, Outcome::wrong}}};
}

TEST(BenchReport, Table) {
  EXPECT_EQ(sample_report().as(Format::table),
            "# OpenHcoll " OPENHCOLL_VERSION R"( beside Some MPI: 4 ranks on 1 machine
# HCOLL_ENABLE=1

# iallreduce, sum of double
# Size         Ours (us)     Host (us)    Speed-up
8                   0.50          1.00       2.00x
16                  1.00          8.00       8.00x
32                     -          7.00  left to the host
64                     -             -  WRONG RESULT

# Geometric mean of the speed-ups: 4.00x over 2 cells
# 1 cell left to the host; HCOLL_STATS=1 shows why
# The machine is too noisy to tell in 1 cell, whose speed-ups vary by over half between rounds
# WRONG RESULTS in 1 cell
)");
}

TEST(BenchReport, TableWarnsOfTooFewRounds) {
  Report report = sample_report();
  report.results[0].rounds = 1;
  report.job.ranks_share_cores = true;
  EXPECT_TRUE(has(report.table_head(), "Ranks share cores"));
  EXPECT_TRUE(has(report.table_foot(), "1 cell had under 3 rounds"));
}

TEST(BenchReport, SaysWhenTheMachineIsTooNoisy) {
  Report report = sample_report();
  EXPECT_TRUE(has(report.as(Format::table), "too noisy to tell in 1 cell"));
  report.results[0].summary.speedup_low = 1.9;
  EXPECT_FALSE(has(report.as(Format::table), "too noisy"));
}

TEST(BenchReport, Csv) {
  EXPECT_EQ(sample_report().as(Format::csv),
            "collective,form,bytes,outcome,ours_us,host_us,speedup,speedup_low,speedup_high,"
            "rounds,calls_per_round,ours_overlap,host_overlap,ours_late_us,host_late_us\n"
            "iallreduce,nonblocking,8,handled,0.5000,1.0000,2.0000,1.5000,2.5000,3,100,,,,\n"
            "iallreduce,nonblocking,16,handled,1.0000,8.0000,8.0000,7.0000,9.0000,3,50,,,,\n"
            "iallreduce,nonblocking,32,left_to_host,,7.0000,,,,3,9,,,,\n"
            "iallreduce,nonblocking,64,wrong,,,,,,0,0,,,,\n");
}

TEST(BenchReport, OverlapStandsBesideTheHosts) {
  Report report = sample_report();
  report.options.overlap = OverlapMode::asleep;
  for (Result& result : report.results) {
    result.has_overlap = true;
    result.summary.ours_overlap = 0.93;
    result.summary.host_overlap = 0.05;
  }
  EXPECT_TRUE(has(report.table_head(), "with the program asleep"));
  EXPECT_TRUE(has(report.table_row(0), "Speed-up   Our overlap  Host overlap\n"));
  EXPECT_TRUE(has(report.table_row(0), "2.00x           93%            5%\n"));
  EXPECT_TRUE(has(report.as(Format::csv), ",3,100,0.9300,0.0500,,\n"));
  EXPECT_TRUE(has(report.as(Format::csv), ",3,9,,0.0500,,\n"));
}

TEST(BenchReport, Json) {
  Report report = sample_report();
  report.variables["HCOLL_STATS"] = "not UTF-8: \xff";
  nlohmann::json json = nlohmann::json::parse(report.as(Format::json));
  EXPECT_EQ(json["format_version"], 1);
  EXPECT_EQ(json["adapter"], "pmpi");
  EXPECT_EQ(json["mean_speedup"], 4.0);
  EXPECT_EQ(json["variables"]["HCOLL_ENABLE"], "1");
  EXPECT_EQ(json["cells"][0]["ours_us"], 0.5);
  EXPECT_EQ(json["cells"][2]["host_us"], 7.0);
  EXPECT_TRUE(json["cells"][2].at("ours_us").is_null());
}

TEST(BenchReport, PageLoadsNothingAndPlotsOnlyWhatWasMeasured) {
  Report report = sample_report();
  report.variables["HCOLL_STATS"] = "<b>&.json";
  const std::string page = report.as(Format::html);
  for (const char* part :
       {"4.00&times;", "HCOLL_STATS=&#60;b&#62;&#38;.json", "8 B: 0.50 &micro;s",
        "16 B: 8.00&times;", "Wrong result at 64 B", "1 cell left to the host"}) {
    EXPECT_TRUE(has(page, part));
  }
  for (const char* part :
       {"<script", "<link", "src=", "url(", "@import", "http", "32 B: 1.00&times;", "64 B:"}) {
    EXPECT_FALSE(has(page, part)) << part;
  }
  EXPECT_EQ(page.find("32 B: 7.00"), page.rfind("32 B: 7.00")) << "the host's point alone";
}

TEST(BenchReport, PlotsKeepEveryPointInTheFrame) {
  for (const std::vector<plot::Point>& points :
       std::vector<std::vector<plot::Point>>{{{0, 1}},
                                             {{0, 0}, {1, 1e7}},
                                             {{8, 1000}, {1 << 30, 1000}},
                                             {{8, 0.999, 0.1, 30}, {9, 1.001}}}) {
    const std::string svg = plot::Plot{"", "", {{"ours", points}}}.as_svg();
    std::size_t found = 0;
    for (std::size_t at = 0; (at = svg.find(" cx=", at + 1)) != std::string::npos; ++found) {
      const double x = std::stod(svg.substr(at + 5));
      const double y = std::stod(svg.substr(svg.find(" cy=", at) + 5));
      EXPECT_TRUE(x > 0 && x < 300 && y > 0 && y < 200) << svg;
    }
    EXPECT_EQ(found, points.size());
  }
}

TEST(BenchMemory, TakesTheTightestLimit) {
  const TemporaryFolder root;
  EXPECT_EQ(available_memory(root.path), std::nullopt);
  root.write("proc/meminfo", "MemTotal: 900 kB\nMemAvailable:   500 kB\n");
  EXPECT_EQ(available_memory(root.path), 500 * kib);
  root.write("proc/self/cgroup", "4:memory:/old\n0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/job/memory.max", "3000\n");
  EXPECT_EQ(available_memory(root.path), 3000);
  root.write("sys/fs/cgroup/memory/old/memory.limit_in_bytes", "2000\n");
  EXPECT_EQ(available_memory(root.path), 2000);
}

/// A job of one rank, in which an allreduce is a copy.
class LoneJob final : public Job {
 public:
  JobFacts job_facts{.mpi = "Lone MPI", .adapter = "pmpi"};
  bool takes_calls = true;
  std::optional<Implementation> drops_last_byte_on;
  std::vector<Implementation> sides;
  std::map<Implementation, int> pauses;
  std::map<Implementation, int> reads;
  std::multiset<std::string> inputs;
  std::ostringstream out;
  std::ostringstream errors;

  int benchmark(Strings arguments) {
    arguments.insert(arguments.end(), {"-c", "allreduce", "--rounds", "2"});
    return run_benchmark(*this, parse_command_line(arguments), out, errors);
  }

  const JobFacts& facts() const override { return job_facts; }
  std::uint64_t handled_calls() const override { return handled_; }
  double largest(double value) override { return value; }
  void broadcast(Bytes /*bytes*/) override {}
  void allgather(ConstBytes mine, Bytes all) override { std::ranges::copy(mine, all.begin()); }
  void release() override {}
  std::unique_ptr<Job> split(int /*colour*/) override { return nullptr; }

  void prepare(const Cell& cell, Implementation implementation,
               std::span<const CallArguments> calls) override {
    bytes_ = cell.bytes;
    calls_ = calls;
    sides.push_back(implementation);
  }

  void run(const CallHooks& hooks) override {
    for (const CallArguments& call : calls_) {
      if (hooks.before_call) hooks.before_call();
      if (hooks.before_wait) {
        hooks.before_wait();
        ++pauses[sides.back()];
      }
      const bool faulty = drops_last_byte_on == sides.back() && &call == &calls_.back();
      std::memcpy(call.receive, call.send, bytes_ - (faulty ? 1 : 0));
      inputs.emplace(reinterpret_cast<const char*>(call.send), 64);
      if (takes_calls && sides.back() == Implementation::ours) ++handled_;
      if (hooks.after_call) {
        hooks.after_call(call);
        ++reads[sides.back()];
      }
    }
  }

 private:
  std::size_t bytes_ = 0;
  std::span<const CallArguments> calls_;
  std::uint64_t handled_ = 0;
};

TEST(BenchRun, SidesTakeTurnsAndNoInputRepeats) {
  LoneJob job;
  EXPECT_EQ(job.benchmark({"-s", "64"}), 0);
  EXPECT_TRUE(has(job.out.str(), "x over 1 cell\n"));
  EXPECT_TRUE(has(job.out.str(), "# Every result was right"));
  job.sides.resize(4);
  EXPECT_EQ(job.sides, (std::vector{Implementation::ours, Implementation::host,
                                    Implementation::host, Implementation::ours}));
  for (const std::string& input : job.inputs) ASSERT_EQ(job.inputs.count(input), 1);
}

TEST(BenchRun, OverlapPausesBothSidesAlikeButNoBlockingCall) {
  LoneJob job;
  EXPECT_EQ(job.benchmark({"-s", "64", "--overlap", "busy", "-f", "blocking"}), 0);
  EXPECT_TRUE(job.pauses.empty());
  EXPECT_EQ(job.benchmark({"-s", "64", "--overlap", "busy"}), 0);
  EXPECT_TRUE(has(job.out.str(), "# iallreduce"));
  EXPECT_GT(job.pauses[Implementation::ours], 0);
  EXPECT_EQ(job.pauses[Implementation::ours], job.pauses[Implementation::host]);
}

TEST(BenchRun, ReadsTheResultsOfBothSidesOnlyIfAsked) {
  LoneJob job;
  ASSERT_EQ(job.benchmark({"-s", "512"}), 0);
  EXPECT_TRUE(job.reads.empty());
  ASSERT_EQ(job.benchmark({"-s", "512", "--read"}), 0);
  EXPECT_GT(job.reads[Implementation::ours], 0);
  EXPECT_EQ(job.reads[Implementation::ours], job.reads[Implementation::host]);
  EXPECT_TRUE(has(job.out.str(), "includes reading the result"));
}

TEST(BenchRun, ALateRanksOwnTimeStandsBesideTheMean) {
  LoneJob job;
  ASSERT_EQ(job.benchmark({"-s", "512", "--late", "100", "--format", "json"}), 0);
  const nlohmann::json report = nlohmann::json::parse(job.out.str());
  EXPECT_EQ(report["late_us"], 100);
  const nlohmann::json& cell = report["cells"][0];
  EXPECT_EQ(cell["ours_late_us"], cell["ours_us"]);  // the only rank is the last
  EXPECT_EQ(cell["host_late_us"], cell["host_us"]);
  EXPECT_TRUE(has(parse_command_line({"--late", "5", "--overlap", "busy"}).reply, "--overlap"));
}

TEST(BenchRun, OneWrongByteOnEitherSideFailsTheRun) {
  for (const Implementation implementation : {Implementation::ours, Implementation::host}) {
    LoneJob job;
    job.drops_last_byte_on = implementation;
    EXPECT_EQ(job.benchmark({"-s", "16K"}), 1);
    EXPECT_TRUE(has(job.errors.str(), "allreduce of 16384 bytes on rank 0"));
    EXPECT_TRUE(has(job.errors.str(),
                    implementation == Implementation::ours ? "our side" : "the host's side"));
    EXPECT_TRUE(has(job.errors.str(), "element 2047 is"));
  }
}

TEST(BenchRun, NeverPassesTheHostOffAsOurs) {
  LoneJob job;
  job.takes_calls = false;
  job.job_facts.adapter.reset();
  EXPECT_EQ(job.benchmark({"-s", "64", "--format", "csv"}), 0);
  EXPECT_TRUE(has(job.out.str(), "\nallreduce,blocking,64,left_to_host,,"));
  EXPECT_TRUE(has(job.errors.str(), "OpenHcoll is off"));
}

TEST(BenchRun, RefusesBeforeTheFirstCall) {
  const TemporaryFolder folder;
  folder.write("old.csv", "earlier results");
  const std::vector<std::pair<Strings, std::string>> refusals{
      {{"-o", folder.path / "no/such.csv"}, "No such file"},
      {{"-o", folder.path}, "Is a directory"},
      {{"-s", "16G"}, "more elements than an int can count"},
      {{"-s", "8G", "-o", folder.path / "old.csv"}, "can spare"},
      {{"-s", "8G", "-o", folder.path / "new.csv"}, "needs 16384 MiB per rank"},
      {{"-f", "persistent"}, "Lone MPI has no allreduce_init"}};
  for (const auto& [arguments, message] : refusals) {
    LoneJob job;
    job.job_facts.ranks_on_my_machine = 100'000;
    job.job_facts.has_persistent_collectives = false;
    EXPECT_EQ(job.benchmark(arguments), 2);
    EXPECT_TRUE(has(job.errors.str(), message));
    EXPECT_TRUE(job.sides.empty());
  }
  EXPECT_NE(fs::file_size(folder.path / "old.csv"), 0);
  EXPECT_FALSE(fs::exists(folder.path / "new.csv"));
}

TEST(BenchRun, WritesTheFileAndShowsTheTable) {
  const TemporaryFolder folder;
  LoneJob job;
  EXPECT_EQ(job.benchmark({"-s", "64", "-o", folder.path / "out.json"}), 0);
  EXPECT_TRUE(has(job.out.str(), "Speed-up"));
  EXPECT_EQ(nlohmann::json::parse(std::ifstream(folder.path / "out.json"))["cells"].size(), 1);

  EXPECT_EQ(job.benchmark({"-s", "64", "-o", "/dev/full"}), 1);
  EXPECT_TRUE(has(job.errors.str(), "cannot write /dev/full: No space left"));
}

}  // namespace
}  // namespace openhcoll::bench
