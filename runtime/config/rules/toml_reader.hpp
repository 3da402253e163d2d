// What the parsers of tuning files and of the site file share. toml++ takes long to compile, so no
// other header includes this one.
#pragma once

#define TOML_HEADER_ONLY 1
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 10  // see check_depth
// toml++ asserts, or with NDEBUG assumes, conditions that a typo can make false, such as a name
// after "[". With both disabled, it reports a parse error.
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>

#include "base/text.hpp"
#include "runtime/config/rules/config_error.hpp"
#include "runtime/config/rules/tuning_file.hpp"

namespace openhcoll {

/// Every failure is a ConfigError that begins with the file and the line.
class TomlReader {
 public:
  explicit TomlReader(std::string_view name) : name_(printable(name)) {}

  std::string location_of(const toml::source_region& region) const {
    return name_ + ':' + std::to_string(region.begin.line);
  }

  [[noreturn]] void fail(const toml::node& node, const std::string& message) const {
    throw ConfigError(location_of(node.source()) + ": " + message);
  }

  /// Adds the node's file and line to a ConfigError from `read`.
  template <typename Read>
  auto at(const toml::node& node, Read read) const {
    try {
      return read();
    } catch (const ConfigError& error) {
      fail(node, error.what());
    }
  }

  /// toml++ recurses once for each dot in a key, with no limit, until the stack overflows.
  void check_depth(std::string_view text) const {
    constexpr int most_dots = 250;
    int line = 1;
    int dots = 0;
    for (const char c : text) {
      if (c == '\n') {
        ++line;
        dots = 0;
      } else if (c == '.' && ++dots > most_dots) {
        throw ConfigError(name_ + ':' + std::to_string(line) + ": expected at most " +
                          std::to_string(most_dots) + " dots in a line");
      }
    }
  }

  toml::table parse_toml(std::string_view text) const {
    check_depth(text);
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    try {
      // Rules need only ASCII. Replacing the other bytes allows comments in any encoding, and
      // avoids undefined behaviour of toml++ 3.3 on a stray letter such as an accented e.
      return toml::parse(ascii_only(text));
    } catch (const toml::parse_error& error) {
      throw ConfigError(location_of(error.source()) + ": not TOML: " +
                        printable(error.description()) + hint_for(text, error.source().begin.line));
    }
  }

  void check_version(const toml::table& top, int newest) const {
    const std::string known = std::to_string(newest);
    const toml::node* node = top.get("version");
    if (node == nullptr) fail(top, "expected \"version = " + known + "\" before the first section");
    const std::int64_t version = node->value_exact<std::int64_t>().value_or(0);
    if (version > newest) {
      fail(*node, "version " + std::to_string(version) +
                      " is for a newer OpenHcoll: this one reads version " + known);
    }
    if (version < 1) fail(*node, "expected version = " + known + ", without quotes");
  }

  void check_keys(const toml::table& table, std::initializer_list<std::string_view> known) const {
    for (const auto& [key, value] : table) {
      if (std::ranges::find(known, key.str()) != known.end()) continue;
      const std::vector<std::string> names(known.begin(), known.end());
      fail(value, "unknown key " + in_quotes(key.str()) + ": expected " + alternatives(names));
    }
  }

  const toml::table& table_of(const toml::node& node, const std::string& example) const {
    if (!node.is_table()) fail(node, "expected a table, such as " + example);
    return *node.as_table();
  }

  std::string_view text_of(const toml::node& node) const {
    if (!node.is_string()) fail(node, "expected a name in quotes");
    return node.as_string()->get();
  }

 private:
  /// Warns of characters outside ASCII, which an editor may not show.
  static std::string hint_for(std::string_view text, std::size_t line) {
    for (; line > 1; --line) text.remove_prefix(text.find('\n') + 1);
    text = text.substr(0, text.find('\n'));
    if (ascii_only(text) == text) return "";
    return " (the line is not plain ASCII: a curly quote, a no-break space, or UTF-16?)";
  }

  std::string name_;
};

}  // namespace openhcoll
