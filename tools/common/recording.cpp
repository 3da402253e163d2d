#include "tools/common/recording.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.hpp"

namespace openhcoll {
namespace {

using Json = nlohmann::json;

constexpr int newest_version = 1;
constexpr double most_ranks = 1 << 24;
constexpr double most_of_anything = 1e18;

double number_in(const Json& object, const std::string& key, double least = 0,
                 double most = most_of_anything) {
  const Json value = object.value(key, Json());
  if (value.is_number() && value >= least && value <= most) return value;
  throw std::runtime_error(key + " is missing, or not a number in its range");
}

RecordedRun::Calls calls_in(const Json& entry, const RecordedRun& run) {
  const std::string name = entry.at("collective");
  const double seconds = number_in(entry, "seconds");
  for (const Kind kind : all_kinds) {
    for (const Form form : all_forms) {
      if (name != name_of(kind, form)) continue;
      const double ranks = number_in(entry, "ranks", 1, run.ranks);
      return {kind,
              form,
              static_cast<int>(ranks),
              static_cast<int>(number_in(entry, "nodes", 1, std::min<double>(ranks, run.nodes))),
              static_cast<std::size_t>(number_in(entry, "bytes")),
              entry.at("plain"),
              number_in(entry, "calls", 1) / run.ranks,
              seconds / run.ranks,
              std::min(number_in(entry, "waiting_seconds"), seconds) / run.ranks};
    }
  }
  throw std::runtime_error(in_quotes(name) + " is no collective");
}

}  // namespace

RecordedRun RecordedRun::parse(const std::string& text, const std::string& name) try {
  const Json json = Json::parse(text);
  if (!json.contains("recording_version")) throw std::runtime_error("it has no recording_version");
  if (number_in(json, "recording_version", 1) > newest_version)
    throw std::runtime_error("it is from a newer OpenHcoll");
  RecordedRun run{.program = json.at("program"),
                  .ranks = static_cast<int>(number_in(json, "ranks", 1, most_ranks)),
                  .nodes = static_cast<int>(number_in(json, "nodes", 1, most_ranks)),
                  .seconds = number_in(json, "seconds", 1e-9)};
  for (const Json& entry : json.at("calls")) run.calls.push_back(calls_in(entry, run));
  return run;
} catch (const std::exception& error) {
  throw std::runtime_error(printable(name) +
                           " is no recording of hcoll-run --advise: " + printable(error.what()));
}

std::string RecordedRun::read_text(const std::string& path) {
  std::error_code unknown;
  std::ifstream file(path);
  if (!file || std::filesystem::is_directory(path, unknown)) {
    throw std::runtime_error("cannot read the recording " + printable(path) + ": " +
                             std::strerror(file ? EISDIR : errno));
  }
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

}  // namespace openhcoll
