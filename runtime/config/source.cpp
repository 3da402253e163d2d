#include <unistd.h>

#include <cerrno>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "runtime/config/options.hpp"
#include "runtime/config/rules/config_error.hpp"
#include "runtime/config/rules/tuning_file.hpp"
#include "runtime/config/site_file.hpp"

namespace openhcoll {
namespace {

using Json = nlohmann::json;

// Variables and files may hold any bytes, whereas a string of JSON or CBOR must be UTF-8. So the
// wire format is CBOR, with byte strings.
Json as_binary(const std::string& text) { return Json::binary({text.begin(), text.end()}); }

std::string as_text(const Json& binary) {
  return {binary.get_binary().begin(), binary.get_binary().end()};
}

Json as_pairs(const Variables& variables) {
  Json pairs = Json::array();
  for (const auto& [name, value] : variables)
    pairs.push_back(Json::array({as_binary(name), as_binary(value)}));
  return pairs;
}

Variables as_variables(const Json& pairs) {
  Variables variables;
  for (const Json& pair : pairs) variables.emplace(as_text(pair.at(0)), as_text(pair.at(1)));
  return variables;
}

std::string job_id_from_scheduler() {
  for (const char* name : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"}) {
    if (const char* id = std::getenv(name)) return id;
  }
  return "";
}

}  // namespace

SettingsSource SettingsSource::from_environment() {
  SettingsSource source;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    if (!assignment.starts_with(variable_prefix)) continue;
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) continue;
    source.variables.emplace(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  source.program = program_invocation_short_name;
  source.job_id = job_id_from_scheduler();
  const char* old_switch = std::getenv("OMPI_MCA_coll_hcoll_enable");
  source.has_old_opt_out = old_switch != nullptr && parse_boolean(trimmed(old_switch)) == false;
  source.read_site_file();
  return source;
}

void SettingsSource::read_site_file() try {
  const std::string_view named = value_of(variables, site_file_name);
  if (parse_boolean(named) == false) return;
  site_file = named.empty() ? usual_site_file() : named;
  if (site_file.empty()) return;
  const SiteFile file = SiteFile::parse(read_tuning_text(site_file), site_file);
  std::error_code unknown;
  is_left_alone =
      file.leaves_alone(program, std::filesystem::read_symlink("/proc/self/exe", unknown));
  for (const auto& [name, value, origin] : file.defaults) {
    if (variables.emplace(name, value).second) origins[name] = origin;
  }
} catch (const ConfigError& error) {
  site_file_error = error.what();
}

void SettingsSource::read_tuning_file() {
  const std::string path(value_of(variables, tuning_file_name));
  if (path.empty()) return;
  try {
    tuning_file_text = read_tuning_text(path);
  } catch (const ConfigError& error) {
    tuning_file_error = error.what();
  }
}

std::string SettingsSource::serialised() const {
  const Json json{{"variables", as_pairs(variables)},
                  {"file_text", as_binary(tuning_file_text)},
                  {"file_error", as_binary(tuning_file_error)},
                  {"origins", as_pairs(origins)},
                  {"program", as_binary(program)},
                  {"job_id", as_binary(job_id)}};
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

SettingsSource SettingsSource::deserialised(const std::string& bytes) {
  const Json json = Json::from_cbor(bytes);
  return {.variables = as_variables(json.at("variables")),
          .tuning_file_text = as_text(json.at("file_text")),
          .tuning_file_error = as_text(json.at("file_error")),
          .origins = as_variables(json.at("origins")),
          .program = as_text(json.at("program")),
          .job_id = as_text(json.at("job_id"))};
}

}  // namespace openhcoll
