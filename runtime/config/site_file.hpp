// openhcoll.toml: a site's defaults, and the programs that it leaves alone. docs/rollout.md
// describes the format, which later releases must still read.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace openhcoll {

struct SiteFile {
  static constexpr int version = 1;

  struct Default {
    std::string name;
    std::string value;
    std::string origin;  // "file:line"
  };

  std::vector<std::string> leave_alone;  // patterns, as in the shell
  std::vector<Default> defaults;         // whose names and values are checked like variables

  /// Throws ConfigError, which begins with `name` and the line.
  static SiteFile parse(std::string_view text, std::string_view name);

  /// `name` is what the program was called by, and `file` is where its links lead.
  bool leaves_alone(const std::string& name, const std::filesystem::path& file) const;
};

/// That of the installed tree which holds this code. Empty if there is none.
std::string usual_site_file();

}  // namespace openhcoll
