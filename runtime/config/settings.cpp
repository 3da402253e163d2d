#include "runtime/config/settings.hpp"

#include "base/text.hpp"
#include "runtime/config/options.hpp"
#include "runtime/config/rules/config_error.hpp"
#include "runtime/config/rules/tuning_file.hpp"

namespace openhcoll {
namespace {

using Warnings = std::vector<std::string>;

Settings default_settings() {
  Settings settings;
  for (auto& forms : settings.takes) forms.fill(true);
  for (const Variable& variable : all_variables()) {
    const Option& option = *variable.option;
    if (!option.default_value.empty()) option.apply(variable, option.default_value, settings);
  }
  return settings;
}

std::string bad_value(std::string_view name, std::string_view value, const std::string& why) {
  return std::string(name) + '=' + in_quotes(value) + " is ignored: " + why;
}

/// For the front of a warning.
std::string place_of(const std::string& name, const SettingsSource& source) {
  const auto origin = source.origins.find(name);
  return origin != source.origins.end() ? origin->second + ": " : "";
}

void apply(const Variable& variable, const SettingsSource& source, Settings& settings,
           Warnings& warnings) {
  const std::string_view value = value_of(source.variables, variable.name);
  if (value.empty()) return;
  try {
    variable.option->apply(variable, value, settings);
  } catch (const ConfigError& error) {
    warnings.push_back(place_of(variable.name, source) +
                       bad_value(variable.name, value, error.what()));
  }
}

void check_node_list(const Variables& variables, int world_size, VirtualNodes& nodes,
                     Warnings& warnings) {
  const std::size_t listed = nodes.node_of_rank.size();
  if (listed == 0 || world_size == 0 || listed == static_cast<std::size_t>(world_size)) return;
  nodes = {};
  warnings.push_back(bad_value(virtual_nodes_name, value_of(variables, virtual_nodes_name),
                               "expected a count, or a node for each of the " +
                                   std::to_string(world_size) + " ranks, but it lists " +
                                   std::to_string(listed)));
}

void add_tuned_rules(const SettingsSource& source, const JobFacts& job, Settings& settings,
                     Warnings& warnings) {
  if (settings.tuning_file.empty()) return;
  try {
    if (!source.tuning_file_error.empty()) throw ConfigError(source.tuning_file_error);
    const Rules tuned = TuningFile::parse(source.tuning_file_text, settings.tuning_file)
                            .rules_for(job.machine_type);
    settings.rules.insert(settings.rules.end(), tuned.begin(), tuned.end());
  } catch (const ConfigError& error) {
    warnings.push_back(std::string(tuning_file_name) + " is ignored: " + error.what());
  }
}

/// Job scripts carry many HCOLL_* names that were never options, such as HCOLL_DIR.
void report_unknown_names(const SettingsSource& source, bool verbose, Warnings& warnings) {
  for (const auto& [name, value] : source.variables) {
    if (!name.starts_with(variable_prefix) || trimmed(value).empty()) continue;
    if (find_option(name) != nullptr) continue;
    const std::string nearest = nearest_variable(name);
    if (nearest.empty() && !verbose && !source.origins.contains(name)) continue;
    warnings.push_back(place_of(name, source) + printable(name) +
                       " is ignored: there is no such option" +
                       (nearest.empty() ? "" : "; did you mean " + nearest + '?'));
  }
}

/// The defaults, with one variable applied.
Settings meaning_of(const Variable& variable, const Variables& variables) {
  Settings settings = default_settings();
  Warnings ignored;
  apply(variable, {variables}, settings, ignored);
  return settings;
}

}  // namespace

Settings parse_settings(const SettingsSource& source, const JobFacts& job, Warnings& warnings) {
  Settings settings = default_settings();
  for (const Variable& variable : all_variables()) {
    apply(variable, source, settings, warnings);
  }
  settings.program = source.program;
  settings.job_id = source.job_id;
  settings.profile = settings.profile || !settings.trace_file.empty();
  if (settings.profile && settings.statistics_file.empty()) settings.statistics_table = true;
  check_node_list(source.variables, job.world_size, settings.virtual_nodes, warnings);
  add_tuned_rules(source, job, settings, warnings);
  report_unknown_names(source, settings.verbose > 0, warnings);
  return settings;
}

bool is_on_by_site(const Variables& variables) {
  return lower_case(value_of(variables, main_switch_name)) == "auto";
}

std::optional<bool> main_switch(const SettingsSource& source) {
  if (is_on_by_site(source.variables)) return !source.is_left_alone && !source.has_old_opt_out;
  return parse_boolean(value_of(source.variables, main_switch_name));
}

std::vector<std::string> differing_options(const Variables& mine, const Variables& theirs) {
  std::vector<std::string> names;
  for (const Variable& variable : all_variables()) {
    if (value_of(mine, variable.name) == value_of(theirs, variable.name)) continue;
    if (meaning_of(variable, mine) != meaning_of(variable, theirs)) names.push_back(variable.name);
  }
  return names;
}

}  // namespace openhcoll
