#include "base/text.hpp"
#include "runtime/config/rules/config_error.hpp"
#include "runtime/config/rules/notation.hpp"
#include "runtime/config/rules/toml_reader.hpp"
#include "runtime/config/rules/tuning_file.hpp"

namespace openhcoll {
namespace {

class Parser : TomlReader {
 public:
  using TomlReader::TomlReader;

  TuningFile parse_file(std::string_view text) {
    const toml::table top = parse_toml(text);
    check_version(top, TuningFile::version);
    check_keys(top, {"version", "generic", "machine"});
    TuningFile file;
    if (const toml::node* generic = top.get("generic")) file.generic = parse_section(*generic);
    if (const toml::node* machines = top.get("machine")) {
      for (const auto& [type, section] : table_of(*machines, "[machine.\"TYPE\"]")) {
        if (type.empty()) fail(section, "expected a machine type between the quotes");
        file.machines[std::string(type.str())] = parse_section(section);
      }
    }
    return file;
  }

  SectionPosition find_section(std::string_view text, const std::string& machine_type) const {
    const toml::table top = parse_toml(text);
    const auto section =
        machine_type.empty() ? top["generic"] : top["machine"][ascii_only(machine_type)];
    if (!section) return {};
    SectionPosition position{.title_line = section.node()->source().begin.line};
    const toml::array* list = section["rules"].as_array();
    if (list == nullptr) return position;
    position.list_line = list->source().begin.line;
    position.list_column = list->source().begin.column;
    for (const toml::node& node : *list) {
      const toml::table& entry = table_of(node, "");
      position.list_is_of_tables = !entry.is_inline();
      Range lines{entry.source().begin.line, entry.source().begin.line};
      for (const auto& [key, value] : entry) {
        lines.most = std::max<std::size_t>(lines.most, value.source().end.line);
      }
      position.entry_lines.push_back(lines);
    }
    return position;
  }

 private:
  Range range_of(const toml::node* node) const {
    if (node == nullptr) return {};
    const auto number = node->value_exact<std::int64_t>();
    const auto text = number ? std::to_string(*number) : node->value_exact<std::string>();
    if (!text) fail(*node, "expected a whole number, or a range in quotes such as \"2-8\"");
    return at(*node, [&] { return parse_range(*text); });
  }

  std::optional<bool> flag_of(const toml::table& entry, const std::string& key) const {
    const toml::node* node = entry.get(key);
    if (node == nullptr) return std::nullopt;
    if (!node->is_boolean()) fail(*node, "expected true or false for " + key);
    return node->value_exact<bool>();
  }

  std::vector<Kind> kinds_of(const toml::table& entry) const {
    std::vector<Kind> kinds;
    const auto add = [&](const toml::node& node) {
      const std::string_view name = text_of(node);
      kinds.push_back(at(node, [&] { return parse_kind(name); }));
    };
    const toml::node* node = entry.get("collective");
    if (node != nullptr && node->is_array()) {
      std::ranges::for_each(*node->as_array(), add);
    } else if (node != nullptr) {
      add(*node);
    }
    if (kinds.empty()) fail(entry, "expected a collective, such as collective = \"bcast\"");
    return kinds;
  }

  /// A rule with the entry's conditions.
  Rule conditions_of(const toml::table& entry) const {
    Rule rule{.nodes = range_of(entry.get("nodes")),
              .ranks_per_node = range_of(entry.get("ranks_per_node")),
              .bytes = range_of(entry.get("bytes")),
              .step_bytes = range_of(entry.get("step_bytes")),
              .origin = location_of(entry.source())};
    rule.shared_cores = flag_of(entry, "shared_cores");
    rule.tcp = flag_of(entry, "tcp");
    rule.switches = flag_of(entry, "switches");
    rule.as_step = flag_of(entry, "as_step").value_or(true);
    if (entry.contains("step_bytes") && entry.contains("alg")) {
      fail(entry, "step_bytes is for inter and intra: expected bytes beside alg");
    }
    return rule;
  }

  void parse_entry(const toml::table& entry, Rules& rules) const {
    check_keys(entry, {"collective", "nodes", "ranks_per_node", "bytes", "step_bytes",
                       "shared_cores", "tcp", "switches", "as_step", "alg", "inter", "intra"});
    const std::size_t rules_before = rules.size();
    Rule pattern = conditions_of(entry);
    for (const Kind kind : kinds_of(entry)) {
      for (const Topic topic : all_topics) {
        const toml::node* picks = entry.get(name_of(topic));
        if (picks == nullptr) continue;
        pattern.kind = kind;
        pattern.topic = topic;
        const std::string_view list = text_of(*picks);
        at(*picks, [&] { parse_picks(list, pattern, rules); });
        if (earlier_rules_ + rules.size() > TuningFile::most_rules) {
          fail(entry, "expected at most " + std::to_string(TuningFile::most_rules) +
                          " rules in the file, counting each collective with each algorithm");
        }
      }
    }
    if (rules.size() == rules_before) fail(entry, "expected alg, inter or intra in each rule");
  }

  Rules parse_section(const toml::node& node) {
    const toml::table& section = table_of(node, "[generic] or [machine.\"TYPE\"]");
    check_keys(section, {"rules"});
    Rules rules;
    const toml::node* list = section.get("rules");
    if (list == nullptr) return rules;
    if (!list->is_array()) fail(*list, "expected a list: rules = [ {...}, {...} ]");
    for (const toml::node& entry : *list->as_array()) {
      parse_entry(table_of(entry, R"({ collective = "bcast", inter = "binomial" })"), rules);
    }
    earlier_rules_ += rules.size();
    return rules;
  }

  std::size_t earlier_rules_ = 0;  // in the sections that have been read
};

}  // namespace

TuningFile TuningFile::parse(std::string_view text, std::string_view name) {
  return Parser(name).parse_file(text);
}

SectionPosition find_section(std::string_view text, const std::string& machine_type) {
  return Parser("").find_section(text, machine_type);
}

}  // namespace openhcoll
