#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace openhcoll::check {

/// What the tables of docs/troubleshooting.md say to a line of OpenHcoll's, as plain text.
std::optional<std::string> cure_for(std::string_view message);

}  // namespace openhcoll::check
