#include "runtime/monitor/statistics.hpp"

#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/json_sum.hpp"

namespace openhcoll {
namespace {

std::string_view level_of_flat_plan(const Shape& shape) {
  if (shape.nodes == 1) return "intra";
  return shape.nodes == shape.ranks ? "inter" : "flat";
}

Statistics::PlanCounter describe(const Plan& plan, const Shape& shape) {
  if (plan.composition == nullptr) {
    const std::string_view algorithm = plan.flat.algorithm->name;
    return {std::string(algorithm), {{level_of_flat_plan(shape), algorithm}}};
  }
  const std::string_view form = plan.composition->name;
  if (plan.composition->steps.empty()) return {std::string(form), {{"flat", form}}};
  Statistics::PlanCounter counter{std::string(form) + "("};
  for (std::size_t i = 0; i < plan.composition->steps.size(); ++i) {
    const std::string_view algorithm = plan.steps[i].algorithm->name;
    const bool inter = plan.composition->steps[i].level == Level::inter;
    counter.name.append(i == 0 ? "" : ",").append(algorithm);
    counter.algorithms.emplace(inter ? "inter" : "intra", algorithm);
  }
  counter.name += ")";
  return counter;
}

nlohmann::json json_of(const ProfileReport::Times& times) {
  return {{"calls", times.calls},
          {"seconds", in_seconds(times.total)},
          {"waiting_seconds", in_seconds(times.waiting)},
          {"longest_seconds", in_seconds(times.longest)}};
}

nlohmann::json json_of(const ProfileReport& profile) {
  nlohmann::json collectives = nlohmann::json::object();
  for (const ProfileReport::Row& row : profile.rows) {
    nlohmann::json& entry = collectives[row.collective].emplace_back(json_of(row.times));
    entry["least_bytes"] = row.least_bytes();
    if (row.has_limit()) entry["most_bytes"] = ProfileReport::size_classes[row.size_class];
  }
  nlohmann::json ranks = nlohmann::json::array();
  for (std::size_t rank = 0; rank < profile.ranks.size(); ++rank) {
    nlohmann::json& entry = ranks.emplace_back(json_of(profile.ranks[rank].blocking));
    entry["host"] = profile.hosts[rank];
    entry["late_calls"] = profile.ranks[rank].times_late;
    entry["kept_others_seconds"] = in_seconds(profile.ranks[rank].kept_others);
  }
  return {{"collectives", collectives}, {"ranks", ranks}};
}

}  // namespace

struct Statistics::Row {
  std::string name;
  std::uint64_t handled = 0;
  std::uint64_t fast = 0;
  std::uint64_t warmup = 0;
  std::uint64_t fallback = 0;
  Tally plans;
  std::map<std::string, Tally> levels;
  Tally reasons;
};

Statistics::PlanCounter& Statistics::counter_for(Kind kind, const Plan& plan, const Shape& shape) {
  const PlanCounter fresh = describe(plan, shape);
  const std::string key = fresh.name + std::string(fresh.algorithms.begin()->first);
  return kinds_[kind].plans.try_emplace(key, fresh).first->second;
}

bool Statistics::count_fallback(Kind kind, Form form, std::string_view reason,
                                std::uint64_t calls) {
  Tally& reasons = kinds_[kind].fallbacks[form];
  auto entry = reasons.find(reason);
  if (entry == reasons.end()) entry = reasons.emplace(reason, 0).first;
  return std::exchange(entry->second, entry->second + calls) == 0;
}

Statistics::Calls Statistics::handled() const {
  Calls total;
  for (const OfKind& kind : kinds_) {
    for (const auto& [key, plan] : kind.plans) {
      for (const Calls& calls : plan.calls)
        total = {total.all + calls.all, total.fast + calls.fast};
    }
  }
  return total;
}

bool Statistics::has_handled(Kind kind) const {
  return std::ranges::any_of(kinds_[kind].plans, [](const auto& plan) {
    return std::ranges::any_of(plan.second.calls, &Calls::all);
  });
}

std::vector<Statistics::Row> Statistics::rows() const {
  std::vector<Row> rows;
  for (const Kind kind : all_kinds) {
    for (const Form form : all_forms) {
      const OfKind& counts = kinds_[kind];
      Row row{.name = name_of(kind, form),
              .warmup = counts.warmup[form],
              .reasons = counts.fallbacks[form]};
      for (const auto& [reason, calls] : row.reasons) row.fallback += calls;
      for (const auto& [key, plan] : counts.plans) {
        if (plan.calls[form].all == 0) continue;
        row.handled += plan.calls[form].all;
        row.fast += plan.calls[form].fast;
        row.plans[plan.name] += plan.calls[form].all;
        for (const auto& [level, algorithm] : plan.algorithms) {
          row.levels[std::string(level)][std::string(algorithm)] += plan.calls[form].all;
        }
      }
      if (row.handled + row.warmup + row.fallback != 0) rows.push_back(std::move(row));
    }
  }
  return rows;
}

std::string Statistics::as_table(const JobSummary& job, const RunSummary& run) const {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  text << "calls of rank " << run.rank << " (ranks: " << job.ranks << ", nodes: " << job.nodes
       << ", adapter: " << job.adapter << (job.network.empty() ? "" : ", network: ") << job.network
       << ")";
  const auto columns = [&](const auto& name, const auto& handled, const auto& warmup,
                           const auto& fallback, const auto& fast) {
    text << "\n  " << std::left << std::setw(26) << name << std::right << std::setw(10) << handled
         << std::setw(8) << warmup << std::setw(10) << fallback << std::setw(10) << fast;
  };
  columns("collective", "handled", "warmup", "fallback", "fast");
  text << "  how";
  for (const Row& row : rows()) {
    columns(row.name, row.handled, row.warmup, row.fallback, row.fast);
    for (const auto& [plan, calls] : row.plans) text << "  " << plan << " x" << calls;
    for (const auto& [reason, calls] : row.reasons) text << "  host (" << reason << ") x" << calls;
  }
  if (!all_ranks_.empty()) {
    const nlohmann::json all = nlohmann::json::parse(all_ranks_);
    nlohmann::json sum{{"handled", 0U}, {"warmup", 0U}, {"fallback", 0U}, {"fast_path", 0U}};
    for (const nlohmann::json& row : all) add_up(sum, row);
    columns("sum over all ranks", sum["handled"].dump(), sum["warmup"].dump(),
            sum["fallback"].dump(), sum["fast_path"].dump());
  }
  if (profile_) text << "\n" << profile_->as_table();
  return text.str();
}

std::string Statistics::counts() const {
  nlohmann::json collectives = nlohmann::json::object();
  for (const Row& row : rows()) {
    collectives[row.name] = {{"handled", row.handled},         {"fast_path", row.fast},
                             {"warmup", row.warmup},           {"fallback", row.fallback},
                             {"algorithms", row.plans},        {"levels", row.levels},
                             {"fallback_reasons", row.reasons}};
  }
  return as_file_text(collectives);
}

std::string Statistics::as_json(const JobSummary& job, const RunSummary& run) const {
  nlohmann::json report{{"version", OPENHCOLL_VERSION},
                        {"program", run.program},
                        {"job", run.job_id},
                        {"rank", run.rank},
                        {"seconds", run.seconds},
                        {"end", run.end},
                        {"adapter", job.adapter},
                        {"ranks", job.ranks},
                        {"nodes", job.nodes},
                        {"transports",
                         {{"shared_memory", job.shared_memory},
                          {"single_copy", job.single_copy},
                          {"shared_heap", job.shared_heap},
                          {"ucx", job.network_name == "UCX"},
                          {"network", job.network}}},
                        {"collectives", nlohmann::json::parse(counts())}};
  if (!all_ranks_.empty()) report["all_ranks"] = nlohmann::json::parse(all_ranks_);
  if (profile_) report["profile"] = json_of(*profile_);
  return as_file_text(report);
}

}  // namespace openhcoll
