#include "runtime/config/site_file.hpp"

#include <dlfcn.h>
#include <fnmatch.h>

#include "runtime/config/options.hpp"
#include "runtime/config/rules/toml_reader.hpp"

namespace openhcoll {
namespace {

namespace fs = std::filesystem;

/// They take effect before the core is loaded.
constexpr std::array<std::string_view, 4> read_too_early{main_switch_name, adapter_switch_name,
                                                         site_file_name, "HCOLL_SHARED_HEAP"};

class SiteParser : TomlReader {
 public:
  using TomlReader::TomlReader;

  SiteFile parse_file(std::string_view text) {
    const toml::table top = parse_with_letters(text);
    check_version(top, SiteFile::version);
    check_keys(top, {"version", "leave_alone", "defaults"});
    SiteFile file;
    if (const toml::node* list = top.get("leave_alone")) {
      if (!list->is_array()) fail(*list, R"(expected a list, such as leave_alone = ["vasp*"])");
      for (const toml::node& pattern : *list->as_array())
        file.leave_alone.emplace_back(text_of(pattern));
    }
    if (const toml::node* defaults = top.get("defaults")) {
      for (const auto& [name, value] : table_of(*defaults, "[defaults]"))
        file.defaults.push_back(parse_default(name.str(), value));
    }
    return file;
  }

 private:
  /// A path may have letters outside ASCII. Once the file has passed without them, they can only be
  /// in strings and comments.
  toml::table parse_with_letters(std::string_view text) {
    toml::table plain = parse_toml(text);
    try {
      return toml::parse(text);
    } catch (const toml::parse_error&) {
      has_lost_letters_ = true;
      return plain;
    }
  }

  SiteFile::Default parse_default(std::string_view name, const toml::node& value) const {
    if (!name.starts_with(variable_prefix))
      fail(value,
           "expected a name that begins with HCOLL_ in [defaults], and leave_alone above it");
    if (std::ranges::count(read_too_early, name) != 0)
      fail(value,
           std::string(name) + " takes effect before this file is read: set it in the environment");
    return {std::string(name), value_as_text(value), location_of(value.source())};
  }

  std::string value_as_text(const toml::node& value) const {
    if (const auto flag = value.value_exact<bool>()) return *flag ? "1" : "0";
    if (const auto number = value.value_exact<std::int64_t>()) return std::to_string(*number);
    if (const auto number = value.value_exact<double>()) return format_decimal(*number, 3);
    const auto text = value.value_exact<std::string>();
    if (!text) fail(value, "expected a number, true, false or a text in quotes");
    if (has_lost_letters_ && text->find('?') != std::string::npos)
      fail(value, "expected text in UTF-8");
    return *text;
  }

  bool has_lost_letters_ = false;
};

}  // namespace

SiteFile SiteFile::parse(std::string_view text, std::string_view name) {
  return SiteParser(name).parse_file(text);
}

bool SiteFile::leaves_alone(const std::string& name, const fs::path& file) const {
  return std::ranges::any_of(leave_alone, [&](const std::string& pattern) {
    const auto matches = [&](const fs::path& text) {
      return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
    };
    return pattern.find('/') != std::string::npos ? matches(file)
                                                  : matches(name) || matches(file.filename());
  });
}

std::string usual_site_file() {
  Dl_info own{};
  dladdr(&read_too_early, &own);
  std::error_code error;
  const bool is_in_program = own.dli_fname == std::string_view(program_invocation_name);
  fs::path tree = fs::canonical(is_in_program ? "/proc/self/exe" : own.dli_fname, error);
  while (tree.has_relative_path() && !fs::is_directory(tree / "lib/openhcoll", error))
    tree = tree.parent_path();
  const fs::path file = (tree == "/usr" ? "/" : tree) / "etc/openhcoll.toml";
  // A file that cannot be reached is there, and reading it will say why.
  return fs::symlink_status(file, error).type() != fs::file_type::not_found ? file : "";
}

}  // namespace openhcoll
