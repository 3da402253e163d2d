#include "tools/tune/search.hpp"

#include "algos/registry/registry.hpp"
#include "runtime/config/rules/tuning_file.hpp"
#include "tools/tune/results.hpp"
#include "tools/tune/significance.hpp"

namespace openhcoll::tune {
namespace {

bool affects(const Rule& rule, const Band& band, const TuningRequest& request) {
  const Target& target = request.target;
  if (!target.is_served_by(rule)) return false;
  if (rule.kind == request.kind) return !rule.bytes.within(band.bytes).empty();
  const std::span<const Step> steps = two_level_form_of(request.kind).steps;
  return target.has_two_levels() && rule.as_step && rule.topic != Topic::alg &&
         std::ranges::find(steps, rule.kind, &Step::kind) != steps.end();
}

}  // namespace

std::string Results::text_for(const Band& band, Rules first) const {
  const auto is_needed = [&](const Rule& rule) { return affects(rule, band, request); };
  std::erase_if(first, std::not_fn(is_needed));
  std::ranges::copy_if(request.rules, std::back_inserter(first), is_needed);
  for (Rule& rule : first) rule.origin.clear();
  return TuningFile{.generic = std::move(first)}.formatted();
}

Results::Results(const TuningRequest& asked) : request(asked) {
  for (const Band& band :
       bands_of(request.kind, request.sizes, request.rules, request.target, request.called_sizes)) {
    bands.push_back({band, request.target.plan(request.rules, request.kind, band.bytes.least)});
  }
}

std::vector<TuningEntry> Results::proposals() const {
  std::vector<TuningEntry> entries;
  std::vector<double> gains;
  for (const BandResult& result : bands) {
    if (result.shortlist.empty()) continue;
    const Plan& plan = result.shortlist.front().plan;
    const Range bytes = result.band.bytes;
    if (entries.empty() || entries.back().plan != plan ||
        entries.back().bytes.most + 1 != bytes.least) {
      entries.push_back({request.kind, bytes, plan});
      gains.clear();
    }
    if (result.proof) gains.push_back(*result.proof);
    entries.back().bytes.most = bytes.most;
    entries.back().gain = geometric_mean(gains);
  }
  return entries;
}

SearchSummary search(const TuningRequest& request, Timer& timer) {
  Results results(request);
  screen_candidates(results, timer);
  confirm_shortlists(results, timer);

  SearchSummary found{results.proposals(), static_cast<int>(results.bands.size())};
  std::vector<double> gains;
  for (const BandResult& result : results.bands) {
    gains.push_back(result.proof.value_or(1));
    found.best_gain = std::max(found.best_gain, gains.back());
    if (result.proof) ++found.changed_bands;
    if (!result.was_screened || result.was_cut_short) ++found.unfinished_bands;
  }
  found.mean_gain = geometric_mean(gains);
  return found;
}

}  // namespace openhcoll::tune
