// What the runtime reports as the job ends.
#include <thread>

#include "base/text.hpp"
#include "runtime/config/host_tuning.hpp"
#include "runtime/core/context.hpp"
#include "runtime/monitor/diagnosis.hpp"
#include "runtime/monitor/report_file.hpp"

namespace openhcoll {
namespace {

bool wants_statistics(const Settings& settings) {
  return settings.statistics_table || !settings.statistics_file.empty();
}

/// With a tuning file, the host's tuning has been raced against ours.
void mention_host_tuning(const Settings& settings, const Statistics& statistics) {
  if (!settings.tuning_file.empty()) return;
  const std::vector names =
      host_tuning_variables([&](Kind kind) { return statistics.has_handled(kind); });
  if (names.empty()) return;
  log_line(joined(names) +
           ": OpenHcoll took the calls that this tuning of the MPI is for; "
           "hcoll-tune keeps it wherever it is faster");
}

}  // namespace

void Runtime::prepare_reports() {
  started_ = now();
  if (!settings_.recording_file.empty()) recording_ = std::make_unique<Recording>();
  if (!wants_statistics(settings_)) return;
  host_.before_fatal([this](const char* end) { report_early_end(end); });
  if (host_.rank() == 0 || !settings_.trace_file.empty()) {
    termination_watch_.emplace([this] { report_early_end("signal"); });
  }
}

RunSummary Runtime::summary_of_run(const char* end) const {
  return {settings_.program, settings_.job_id, host_.rank(), in_seconds(now() - started_), end};
}

void Runtime::report_statistics(const char* end) const {
  const RunSummary run = summary_of_run(end);
  const bool has_failed =
      !settings_.statistics_file.empty() &&
      !write_report("HCOLL_STATS", settings_.statistics_file, statistics_.as_json(summary_, run));
  if (run.rank == 0 && (settings_.statistics_table || has_failed))
    log_line(statistics_.as_table(summary_, run));
}

void Runtime::report_at_finalize() {
  const RunSummary run = summary_of_run("finalize");
  if (recording_) {
    world_->compare_arrivals();
    const Engine::Lock held = engine_->lock();
    for (const auto& [address, context] : contexts_) context->hand_over_recording();
  }
  if (auto profile = diagnosis_ ? diagnosis_->finish() : std::nullopt) {
    statistics_.attach(std::move(*profile));
  }
  const GroupView world = world_->view();
  const auto summed = [&, tag = finalize_tag_.of_operation(2)](std::string json) {
    run_service(*engine_, world, tag, [&](const ServiceCollective& all) { return all.sum(json); });
    return json;
  };
  if (wants_statistics(settings_) && world.layout)
    statistics_.attach_counts_of_all_ranks(summed(statistics_.counts()));
  const std::string recorded = recording_ && world.layout ? summed(recording_->rows()) : "";

  termination_watch_.reset();
  has_reported_.test_and_set();
  if (host_.rank() != 0) return;
  mention_host_tuning(settings_, statistics_);
  if (wants_statistics(settings_)) report_statistics(run.end);
  if (recording_ && !world.layout) {
    log_line("HCOLL_RECORD: there is no recording, since not all ranks can reach each other");
  } else if (recording_ && write_report("HCOLL_RECORD", settings_.recording_file,
                                        Recording::as_file(recorded, summary_, run))) {
    log_line("the calls are recorded in " + printable(settings_.recording_file) +
             "; start hcoll-advise as you started this job");
  }
}

/// The lock may be held by this very thread, or by one that a signal has stopped for good.
void Runtime::report_early_end(const char* end) {
  if (!wants_statistics(settings_) || has_reported_.test_and_set()) return;
  Engine::Lock held = engine_->try_lock();
  for (int tries = 0; !held && tries < 100; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    held = engine_->try_lock();
  }
  // A signal reaches all ranks, and then rank 0 speaks for the job.
  if (host_.rank() == 0 || std::string_view(end) != "signal") report_statistics(end);
  if (diagnosis_) diagnosis_->write_own_trace();
}

const std::string& Runtime::statistics_so_far() {
  const Engine::Lock held = engine_->lock();
  return statistics_so_far_ = statistics_.as_json(summary_, summary_of_run(""));
}

}  // namespace openhcoll
