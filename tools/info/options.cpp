#include "runtime/config/options.hpp"

#include "base/text.hpp"
#include "runtime/config/rules/config_error.hpp"
#include "tools/info/reports.hpp"

namespace openhcoll::info {
namespace {

struct Heading {
  Option::Group group;
  std::string_view title;
};

constexpr std::array headings{Heading{Option::Group::general, "General"},
                              Heading{Option::Group::diagnosis, "Diagnosing a job"},
                              Heading{Option::Group::transport, "Transports"},
                              Heading{Option::Group::selection, "Algorithm selection"},
                              Heading{Option::Group::legacy, "Names from NVIDIA's hcoll"},
                              Heading{Option::Group::no_effect, "Accepted, with no effect"}};

constexpr std::string_view introduction = R"(# Options

<!-- Made from runtime/config/option_table.cpp by `hcoll-info --markdown`. -->

Options are environment variables, read once in `MPI_Init`. Rank 0's values hold for the whole job.
A [site file](rollout.md#the-site-file) can change the defaults.
`hcoll-info --options` shows the values in force with their origins, and [algorithms.md](algorithms.md) explains how to
choose algorithms.

- Letter case and surrounding spaces do not matter in a value. An empty value counts as unset.
- A size is a whole number of bytes, or of K, M or G (powers of 1024; `KB` and `KiB` mean the same).
- A bad value gets one line of warning, and the default is used.
- An unknown `HCOLL_*` name never stops a job. A near miss gets a suggestion.
- If one variable leaves a collective to the host MPI, no other takes it back.

`<OP>` is one of these:

)";

constexpr std::string_view forms_note = R"(
In `HCOLL_ENABLE_<OP>` and `HCOLL_ML_DISABLE_<OP>` it is also a nonblocking form, such as `IBCAST`,
or a persistent one, such as `BCAST_INIT`. The other variables apply to all three forms at once.
)";

/// Breaks lines between words.
void print_wrapped(std::ostream& out, std::string_view text, std::string_view indent) {
  const std::size_t width = 100 - indent.size();
  while (!text.empty()) {
    const std::size_t end = text.size() <= width ? text.size() : text.rfind(' ', width);
    out << indent << text.substr(0, end) << '\n';
    text = trimmed(text.substr(std::min(end, text.size())));
  }
}

bool is_accepted(const Variable& variable, std::string_view value) {
  try {
    Settings scratch;
    variable.option->apply(variable, value, scratch);
    return true;
  } catch (const ConfigError&) {
    return false;
  }
}

void print_values(std::ostream& out, const Option& option, const SettingsSource& source) {
  std::vector<std::string> lines;
  bool hides_default = false;
  for (const Variable& variable : all_variables()) {
    const std::string_view value = value_of(source.variables, variable.name);
    if (variable.option != &option || value.empty() || !is_accepted(variable, value)) continue;
    const auto origin = source.origins.find(variable.name);
    lines.push_back(variable.name + '=' + printable(value) + "  (set" +
                    (origin != source.origins.end() ? " in " + origin->second : "") + ')');
    hides_default = variable.name == option.name;
  }
  if (!hides_default) {
    out << "  " << option.name;
    if (!option.default_value.empty()) out << '=' << option.default_value;
    out << '\n';
  }
  for (const std::string& line : lines) out << "  " << line << '\n';
}

void print_row(std::ostream& out, const Option& option) {
  out << "| `" << option.name << "` | ";
  if (option.apply != nullptr) {
    const std::string value(option.default_value);
    out << option.type << " | " << (value.empty() ? "unset" : '`' + value + '`') << " | ";
  }
  out << option.help << " |\n";
}

}  // namespace

void print_options(std::ostream& out, const SettingsSource& source) {
  for (const auto& [group, title] : headings) {
    out << (group == headings.front().group ? "" : "\n") << title << '\n';
    for (const Option& option : all_options()) {
      if (option.group != group) continue;
      print_values(out, option, source);
      std::string help(option.help);
      std::erase(help, '`');
      if (!option.type.empty()) help += " Takes " + std::string(option.type) + '.';
      print_wrapped(out, help, "      ");
    }
  }
}

void print_options_page(std::ostream& out) {
  std::vector<std::string> operations;
  operations.reserve(kind_count);
  for (const Kind kind : all_kinds) operations.push_back(upper_case(name_of(kind)));
  out << introduction;
  print_wrapped(out, joined(operations), "    ");
  out << forms_note;

  for (const auto& [group, title] : headings) {
    out << "\n## " << title << "\n\n"
        << (group == Option::Group::no_effect
                ? "| Variable | Why |\n|---|---|\n"
                : "| Variable | Takes | Default | Meaning |\n|---|---|---|---|\n");
    for (const Option& option : all_options()) {
      if (option.group == group) print_row(out, option);
    }
  }
}

}  // namespace openhcoll::info
