#include "runtime/config/rules/notation.hpp"

#include <algorithm>
#include <utility>

#include "algos/registry/registry.hpp"
#include "base/text.hpp"
#include "runtime/config/rules/config_error.hpp"
#include "runtime/config/rules/parameters.hpp"

namespace openhcoll {
namespace {

using Algorithms = std::vector<const Algorithm*>;

/// Other names in common use, in the form that `key_of` gives. A real name goes before an alias.
constexpr std::array<std::pair<std::string_view, std::string_view>, 12> aliases{{
    {"basiclinear", "linear"},
    {"binarytree", "binary"},
    {"binomialtree", "binomial"},
    {"direct", "linear"},
    {"dissemination", "bruck"},
    {"linear", "direct"},
    {"neighbor", "neighborexchange"},
    {"neighbour", "neighborexchange"},
    {"neighbourexchange", "neighborexchange"},
    {"recursiveking", "recursiveknomial"},
    {"splitbinarytree", "splitbinary"},
    {"synchronised", "synchronized"},
}};

/// Names are compared without their case and whatever joins their words.
std::string key_of(std::string_view name) {
  std::string key = lower_case(name);
  std::erase_if(key, [](char c) { return c == '_' || c == '-' || c == '+' || c == ' '; });
  return key;
}

/// The text before the first `separator`, and what follows it if there is one.
std::pair<std::string_view, std::optional<std::string_view>> cut(std::string_view text,
                                                                 char separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {trimmed(text), std::nullopt};
  return {trimmed(text.substr(0, at)), trimmed(text.substr(at + 1))};
}

/// Inside a node, a rule may also name an algorithm for a step of the two-level form.
Algorithms algorithms_for(Kind kind, Topic topic) {
  std::vector families{family_of(kind)};
  for (const Step& step : two_level_form_of(kind).steps) {
    const Family family = family_of(step.kind);
    const bool is_new = std::ranges::find(families, family) == families.end();
    if (topic == Topic::intra && step.level == Level::intra && is_new) families.push_back(family);
  }
  Algorithms algorithms;
  for (const Family family : families) {
    for (const Algorithm& algorithm : algorithms_of(family)) algorithms.push_back(&algorithm);
  }
  return algorithms;
}

Algorithms with_key(Algorithms algorithms, std::string_view key) {
  std::erase_if(algorithms, [&](const Algorithm* one) { return key_of(one->name) != key; });
  return algorithms;
}

/// More than one if several families have the name.
Algorithms algorithms_named(const Algorithms& offered, std::string_view key) {
  Algorithms named = with_key(offered, key);
  for (const auto& [alias, real_key] : aliases) {
    if (named.empty() && alias == key) named = with_key(offered, real_key);
  }
  return named;
}

ConfigError unknown_name(std::string_view name, const Algorithms& offered, const Rule& rule) {
  std::vector<std::string> names;
  if (rule.topic == Topic::alg) names = {"two_level", "two_level_ALGORITHM", "flat", "host"};
  for (const Algorithm* algorithm : offered) {
    const bool is_new = std::ranges::find(names, algorithm->name) == names.end();
    if (is_new) names.emplace_back(algorithm->name);
  }
  return ConfigError(in_quotes(name) + " is no algorithm for " + std::string(name_of(rule.kind)) +
                     ": expected " + alternatives(names));
}

bool takes(Kind kind, const Pick& pick, const Algorithms& named, const Parameter& parameter) {
  if (pick.two_level && parameter.name == "segment") return true;
  if (pick.two_level && parameter.name == "leaders") return two_level_form_of(kind).takes_leaders;
  return std::ranges::any_of(named, [&](auto* one) { return parameter.get(one->defaults) != 0; });
}

/// "radix=4", for the algorithms that `name` stands for.
void parse_parameter(std::string_view text, std::string_view name, const Algorithms& named,
                     Kind kind, Pick& pick) {
  const auto [key, value_text] = cut(text, '=');
  std::vector<std::string> taken;
  for (const Parameter& parameter : all_parameters) {
    if (!takes(kind, pick, named, parameter)) continue;
    taken.emplace_back(parameter.name);
    if (parameter.name != key_of(key)) continue;
    const auto value = parse_size(value_text.value_or(""));
    if (!value || !parameter.allowed.contains(*value)) {
      throw ConfigError(in_quotes(text) + ": expected a " + taken.back() + " from " +
                        format_size(parameter.allowed.least) + " to " +
                        format_size(parameter.allowed.most));
    }
    parameter.set(pick.parameters, *value);
    return;
  }
  throw ConfigError(in_quotes(key) + " is no parameter of " + printable(name) +
                    (taken.empty() ? ", which has none" : ": expected " + alternatives(taken)));
}

Pick parse_pick(std::string_view text, const Rule& rule) {
  const auto [name, arguments] = cut(text, '(');
  Pick pick;
  std::string key = key_of(name);
  bool names_algorithm = true;
  if (rule.topic == Topic::alg) {
    constexpr std::string_view two_level = "twolevel";
    names_algorithm = key != "flat" && key != two_level && key != host_algorithm.name;
    if (key == host_algorithm.name) pick.algorithm = key;
    pick.two_level = key.starts_with(two_level);
    if (pick.two_level) key.erase(0, two_level.size());
  }

  Algorithms named;
  if (names_algorithm) {
    const Algorithms offered = algorithms_for(rule.kind, rule.topic);
    named = algorithms_named(offered, key);
    if (named.empty()) throw unknown_name(name, offered, rule);
    pick.algorithm = named.front()->name;
  }

  if (arguments) {
    if (!arguments->ends_with(')')) {
      throw ConfigError(in_quotes(text) + ": expected NAME(PARAMETER=VALUE,...):RANGE");
    }
    for (const auto argument : split(arguments->substr(0, arguments->size() - 1), ',')) {
      if (!argument.empty()) parse_parameter(argument, name, named, rule.kind, pick);
    }
  }
  if (pick.two_level) pick.segment = std::exchange(pick.parameters.segment, 0);
  return pick;
}

std::string with_parameters(std::string_view name, const Parameters& parameters) {
  const std::string list = describe(parameters);
  return std::string(name) + (list.empty() ? "" : '(' + list + ')');
}

}  // namespace

Kind parse_kind(std::string_view text) {
  std::string key = key_of(text);
  if (key.starts_with("mpi")) key.erase(0, 3);
  std::vector<std::string> names;
  for (const Kind kind : all_kinds) {
    if (key_of(name_of(kind)) == key) return kind;
    names.emplace_back(name_of(kind));
  }
  throw ConfigError(in_quotes(text) + " is no collective: expected " + alternatives(names) +
                    ", each of which stands for all three of its forms");
}

Range parse_range(std::string_view text) {
  const auto [from, to] = cut(text, '-');
  const auto least = parse_size(from);
  const auto most = to == "+" ? Range::no_limit : parse_size(to.value_or(from));
  if (!least || !most || *least > *most) {
    throw ConfigError(in_quotes(text) +
                      " is no range: expected N, LOW-HIGH or LOW-+, such as 0-4K");
  }
  return {*least, *most};
}

void parse_picks(std::string_view list, const Rule& pattern, Rules& rules) {
  std::vector<std::string_view> items = split(list, ',');
  if (items.size() > 1 && items.back().empty()) items.pop_back();
  Rules parsed;
  for (const std::string_view item : items) {
    const auto [pick, range] = cut(item, ':');
    Rule& rule = parsed.emplace_back(pattern);
    rule.pick = parse_pick(pick, rule);
    if (range) rule.bytes = rule.bytes.within(parse_range(*range));
    if (rule.pick.algorithm == host_algorithm.name && rule.bytes != Range() &&
        block_sizes_of(rule.kind) == BlockSizes::pairwise) {
      throw ConfigError(in_quotes(item) +
                        ": expected no range of bytes, since not all ranks know the size of " +
                        std::string(name_of(rule.kind)));
    }
    if (rule.bytes.empty()) {
      throw ConfigError(in_quotes(item) + ": expected a range that meets the rule's bytes, " +
                        describe(pattern.bytes));
    }
  }
  rules.insert(rules.end(), parsed.begin(), parsed.end());
}

std::string describe(Range range) {
  if (range.least == range.most) return format_size(range.least);
  return format_size(range.least) + '-' +
         (range.most == Range::no_limit ? "+" : format_size(range.most));
}

std::string describe(const Parameters& parameters) {
  std::vector<std::string> items;
  for (const Parameter& parameter : all_parameters) {
    const std::size_t value = parameter.get(parameters);
    if (value != 0) items.push_back(std::string(parameter.name) + '=' + format_size(value));
  }
  return joined(items, ",");
}

std::string describe(const Pick& pick) {
  if (!pick.two_level && pick.algorithm.empty()) return "flat";
  if (!pick.two_level) return with_parameters(pick.algorithm, pick.parameters);
  Parameters parameters = pick.parameters;
  parameters.segment = pick.segment;
  return with_parameters(pick.algorithm.empty() ? "two_level" : "two_level_" + pick.algorithm,
                         parameters);
}

std::string describe(const Choice& choice) {
  return with_parameters(choice.algorithm->name, choice.parameters);
}

std::string describe(const Step& step, const Choice& choice) {
  const Family family = choice.algorithm->family;
  const std::string_view runs =
      family == family_of(step.kind) ? name_of(step.kind) : name_of(family);
  return (step.level == Level::intra ? "intra " : "inter ") + std::string(runs) + ": " +
         describe(choice);
}

std::string describe_composition(const Plan& plan) {
  return with_parameters("two_level",
                         {.segment = plan.segment, .leaders = plan.leaders > 1 ? plan.leaders : 0});
}

std::string describe(const Plan& plan) {
  if (plan.is_for_host()) return describe(plan.flat);
  if (plan.composition == nullptr) return "flat " + describe(plan.flat);
  std::string text = describe_composition(plan);
  for (std::size_t i = 0; i < plan.composition->steps.size(); ++i) {
    text += "; " + describe(plan.composition->steps[i], plan.steps[i]);
  }
  return text;
}

std::string_view name_of(Family family) {
  return std::ranges::find(kind_facts, family, &KindFacts::family)->name;
}

}  // namespace openhcoll
