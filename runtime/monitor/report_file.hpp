// The files that a job writes about itself.
#pragma once

#include <cstdint>
#include <string>

#include "runtime/config/settings.hpp"

namespace openhcoll {

/// Fills in %j, %p, %r and %%. The result is absolute, because the program may change its folder.
std::string report_path(std::string_view pattern, const Settings& settings, std::uint64_t random);

/// A failure gets a line that begins with `variable`, and false.
bool write_report(const std::string& variable, const std::string& path, const std::string& text);

}  // namespace openhcoll
