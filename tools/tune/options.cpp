#include "tools/tune/options.hpp"

#include "base/text.hpp"
#include "runtime/config/rules/notation.hpp"

namespace openhcoll::tune {
namespace {

constexpr std::size_t largest_size = 1024 * mib;

std::vector<Kind> parse_kinds(const std::string& text) {
  std::vector<Kind> kinds;
  for (const std::string_view name : split(text, ',')) {
    if (lower_case(name) == "all") return Options().kinds;
    const Kind kind = parse_kind(name);
    if (family_of(kind) == Family::neighbor)
      throw BadValue(name,
                     "a collective over a whole group; those over neighbours have one algorithm");
    if (std::ranges::find(kinds, kind) == kinds.end()) kinds.push_back(kind);
  }
  return kinds;
}

Range parse_sizes(std::string text) {
  std::ranges::replace(text, ':', '-');  // as hcoll-bench spells a range
  const Range sizes = parse_range(text);
  if ((sizes.most == Range::no_limit ? sizes.least : sizes.most) > largest_size) {
    throw BadValue(text, "a range within 0-1G");
  }
  return sizes;
}

double parse_seconds(const std::string& text) {
  std::string number = lower_case(trimmed(text));
  const double unit = number.ends_with('h') ? 3600 : (number.ends_with('m') ? 60 : 1);
  if (unit != 1 || number.ends_with('s')) number.pop_back();
  const double seconds = parse_decimal(trimmed(number)).value_or(0) * unit;
  if (seconds <= 0) throw BadValue(text, "a time above 0, such as 90 or 5m");
  return seconds;
}

double parse_gain(const std::string& text) {
  std::string_view number = trimmed(text);
  if (number.ends_with('%')) number.remove_suffix(1);
  const double percent = parse_decimal(number).value_or(0);
  if (percent <= 0) throw BadValue(text, "a percentage above 0, such as 5");
  return 1 + percent / 100;
}

}  // namespace

std::vector<std::size_t> Options::called_sizes_of(Kind kind) const {
  return called_sizes.contains(kind) ? called_sizes.at(kind) : std::vector<std::size_t>();
}

void Options::narrow_to(const RecordedRun& run, const Shape& shape) {
  // Nonblocking calls have no recorded time, so each counts as much as a short blocking one.
  constexpr double seconds_of_short_call = 1e-6;
  constexpr double least_share = 0.005;
  const auto cost_of = [&](const RecordedRun::Calls& calls) {
    if (calls.ranks != shape.ranks || calls.nodes != shape.nodes ||
        std::ranges::count(kinds, calls.kind) == 0)
      return 0.0;
    return calls.form == OPENHCOLL_BLOCKING ? calls.working_seconds()
                                            : calls.count * seconds_of_short_call;
  };
  double total = 0;
  for (const RecordedRun::Calls& calls : run.calls) total += cost_of(calls);
  for (const RecordedRun::Calls& calls : run.calls) {
    if (cost_of(calls) <= least_share * total || calls.bytes > largest_size) continue;
    called_sizes[calls.kind].push_back(calls.bytes);
    spent[calls.kind] += cost_of(calls);
  }
  std::erase_if(kinds, [&](Kind kind) { return !spent.contains(kind); });
  std::ranges::stable_sort(kinds, {}, [&](Kind kind) { return -spent[kind]; });
}

CommandLineOf<Options> parse_command_line(std::vector<std::string> arguments) {
  Options options;
  OptionParser parser("hcoll-tune",
                      "Finds the fastest algorithms for this job's shape, and saves them as rules.",
                      "mpirun -n 64 hcoll-tune -o site.toml");
  parser.add("-o,--output", "FILE", "Merge into this [$HCOLL_TUNING_FILE, or hcoll-tuning.toml]",
             [&](auto& text) {
               if (text.empty() || text == "-") throw BadValue(text, "a file name");
               options.output = text;
             });
  parser.add("-t,--time", "TIME", "The most to spend: seconds, or such as 20m [5m]",
             [&](auto& text) { options.seconds = parse_seconds(text); });
  parser.add("-c,--collectives", "LIST", "Such as allreduce,bcast [all]",
             [&](auto& text) { options.kinds = parse_kinds(text); });
  parser.add("-s,--sizes", "RANGE", "Bytes per block, such as 0-64K [up to 16M]",
             [&](auto& text) { options.sizes = parse_sizes(text); });
  parser.add("-r,--recording", "FILE", "Tune only what this recording of hcoll-run --advise calls",
             [&](auto& text) { options.recording = text; });
  parser.add("--min-gain", "PERCENT", "Change a rule only for a proven gain of this much [5]",
             [&](auto& text) { options.least_gain = parse_gain(text); });
  if (const std::optional<Reply> reply = parser.parse(std::move(arguments))) return {*reply};
  return {{}, options};
}

}  // namespace openhcoll::tune
