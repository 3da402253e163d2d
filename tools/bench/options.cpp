#include "tools/bench/options.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace openhcoll::bench {
namespace {

constexpr std::array<std::size_t, 4> default_sizes{8, 512, 32 * kib, mib};
/// With a block for each of many ranks, the larger default sizes would take too long.
constexpr std::size_t largest_default_buffer = 32 * mib;
constexpr std::size_t largest_size = 16 * kib * mib;
constexpr std::array<std::string_view, 4> format_names{"table", "csv", "json", "html"};

std::string normalised(std::string_view text) { return lower_case(trimmed(text)); }

std::string listed(std::span<const std::string_view> names) {
  std::string text;
  for (const std::string_view name : names) text.append(text.empty() ? "" : ", ").append(name);
  return text;
}

template <typename T>
void add_once(std::vector<T>& items, const T& item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

template <typename Enum>
Enum parse_name(std::string_view text, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, normalised(text));
  if (found == names.end()) throw BadValue(text, "one of " + listed(names));
  return static_cast<Enum>(found - names.begin());
}

template <typename Number>
Number parse_positive(std::string_view text, const char* expected) {
  const std::string digits = normalised(text);
  Number number{};
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || *end != '\0' || !std::isfinite(number) || number <= 0) {
    throw BadValue(text, expected);
  }
  return number;
}

std::size_t parse_block_size(std::string_view text) {
  const std::optional<std::size_t> size = parse_size(text);
  if (!size || *size > largest_size)
    throw BadValue(text, "a size from 0 to 16G, such as 8, 4K or 1M");
  return *size;
}

/// One size, or FIRST:LAST, or FIRST:LAST:FACTOR. A '-' may stand for a ':'.
void add_range(std::vector<std::size_t>& sizes, std::string_view text) {
  std::string range(text);
  std::ranges::replace(range, '-', ':');
  const std::vector<std::string_view> parts = split(range, ':');
  const char* expected = "a size or a rising range, such as 4K, 8:1M or 8:1M:4";
  if (parts.size() > 3 || std::ranges::count(parts, "") != 0) throw BadValue(text, expected);
  const std::size_t first = parse_block_size(parts[0]);
  const std::size_t last = parts.size() > 1 ? parse_block_size(parts[1]) : first;
  const std::size_t factor = parts.size() > 2 ? parse_positive<int>(parts[2], "a factor") : 2;
  if (last < first || factor < 2) throw BadValue(text, expected);

  if (first == 0) add_once(sizes, first);
  for (std::size_t size = std::max<std::size_t>(first, 1); size <= last; size *= factor) {
    add_once(sizes, size);
    if (size > last / factor) break;
  }
}

std::vector<std::size_t> parse_sizes(const std::string& text) {
  std::vector<std::size_t> sizes;
  for (const std::string_view range : split(text, ',')) add_range(sizes, range);
  return sizes;
}

std::vector<Form> parse_forms(const std::string& text) {
  std::vector<Form> forms;
  for (const std::string_view name : split(text, ',')) {
    if (normalised(name) == "all") return {all_forms.begin(), all_forms.end()};
    add_once(forms, parse_name<Form>(name, form_names));
  }
  return forms;
}

/// A plain name stands for each of `forms`; a name such as "ibcast" for its own form alone.
std::vector<Collective> collectives_named(std::string_view text, const std::vector<Form>& forms) {
  const std::string name = normalised(text);
  std::vector<Collective> named;
  std::vector<std::string_view> known;
  for (const Kind kind : all_kinds) {
    known.push_back(name_of(kind));
    for (const Form form : all_forms) {
      const bool plain = name == "all" || name == name_of(kind);
      if (plain ? std::ranges::count(forms, form) != 0 : name == name_of(kind, form)) {
        named.push_back({kind, form});
      }
    }
  }
  if (named.empty()) {
    throw BadValue(text, "one of all, " + listed(known) + ", or a form like ibcast or bcast_init");
  }
  return named;
}

std::vector<Collective> parse_collectives(const std::string& text, const std::vector<Form>& forms) {
  std::vector<Collective> collectives;
  for (const std::string_view name : split(text, ',')) {
    for (const Collective& one : collectives_named(name, forms)) add_once(collectives, one);
  }
  return collectives;
}

Format format_suggested_by(const std::string& file) {
  if (normalised(file).ends_with(".json")) return Format::json;
  if (normalised(file).ends_with(".html") || normalised(file).ends_with(".htm"))
    return Format::html;
  return normalised(file).ends_with(".csv") ? Format::csv : Format::table;
}

/// Later options use what the earlier ones have read.
class Parser : OptionParser {
 public:
  Parser()
      : OptionParser("hcoll-bench",
                     "Times OpenHcoll beside the MPI's own collectives, and checks every result.",
                     "mpirun -n 8 hcoll-bench -c allreduce,ibcast -s 8:1M -o results.json") {
    add("--overlap", "NAME", "Also measure overlap, with the program asleep or busy",
        [this](auto& text) {
          options_.overlap = parse_name<OverlapMode>(text, overlap_mode_names);
          forms_ = {OPENHCOLL_NONBLOCKING};
        });
    add("--late", "MICROSECONDS", "Make the last rank this late for each call", [this](auto& text) {
      if (options_.overlap) throw BadValue(text, "possible together with --overlap");
      options_.late_us = parse_positive<double>(text, "a number of microseconds above 0");
    });
    add_flag("--read", "Read each result inside the timer, as a program would",
             options_.reads_results);
    add("-f,--forms", "LIST", listed(form_names) + ", or all [blocking]",
        [this](auto& text) { forms_ = parse_forms(text); });
    add("-c,--collectives", "LIST", "Such as allreduce, ibcast or gather_init [all]",
        [this](auto& text) { options_.collectives = parse_collectives(text, forms_); });
    add("-s,--sizes", "LIST", "Bytes per block: SIZE or FIRST:LAST[:FACTOR] [8,512,32K,1M]",
        [this](auto& text) { options_.sizes = parse_sizes(text); });
    add("--type", "NAME", "For reductions: " + listed(type_names) + " [double]",
        [this](auto& text) { options_.type = parse_name<Type>(text, type_names); });
    add("--op", "NAME", "For reductions: " + listed(op_names) + " [sum]",
        [this](auto& text) { read_op(text); });
    add("--rounds", "N", "Rounds per cell, each timing both sides [21]", [this](auto& text) {
      options_.rounds = parse_positive<int>(text, "a whole number above 0");
    });
    add("--time", "SECONDS", "Cut a cell's rounds short after this time [0.2]", [this](auto& text) {
      options_.seconds_per_cell = parse_positive<double>(text, "a number of seconds above 0");
    });
    add("-o,--output", "FILE", "Write the report here, and show a table meanwhile",
        [this](auto& text) { read_output(text); });
    add("--format", "NAME", listed(format_names) + " [as the file's name ends, or table]",
        [this](auto& text) { options_.format = parse_name<Format>(text, format_names); });
  }

  CommandLine command_line(std::vector<std::string> arguments) {
    if (const std::optional<Reply> reply = parse(std::move(arguments))) return {*reply};
    if (options_.collectives.empty()) options_.collectives = parse_collectives("all", forms_);
    return {{}, options_};
  }

 private:
  void read_op(const std::string& text) {
    options_.op = parse_name<Op>(text, op_names);
    const bool bitwise = options_.op >= Op::band;
    if (bitwise && options_.type != Type::int32 && options_.type != Type::int64) {
      throw BadValue(text, "defined for floating point: use it with --type int32 or int64");
    }
  }

  void read_output(const std::string& text) {
    if (text.empty()) throw BadValue(text, "a file name");
    options_.output = text == "-" ? "" : text;
    options_.format = format_suggested_by(text);
  }

  std::vector<Form> forms_{OPENHCOLL_BLOCKING};
  Options options_;
};

}  // namespace

std::vector<Cell> Options::cells(int ranks) const {
  const bool by_default = sizes.empty();
  const auto wanted = by_default ? std::span<const std::size_t>(default_sizes) : std::span(sizes);
  std::vector<Cell> all;
  for (const Collective& collective : collectives) {
    Cell cell{collective, 0, reduces(collective.family()) ? type : Type::byte, op};
    const std::size_t blocks = block_counts(collective.family(), ranks).larger();
    for (const std::size_t size : wanted) {
      if (blocks != 0) cell.bytes = round_up(size, size_of(cell.type));
      if (!by_default || cell.bytes * blocks <= largest_default_buffer) add_once(all, cell);
    }
  }
  return all;
}

CommandLine parse_command_line(std::vector<std::string> arguments) {
  return Parser().command_line(std::move(arguments));
}

}  // namespace openhcoll::bench
