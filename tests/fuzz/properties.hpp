#pragma once

#include <string_view>

namespace openhcoll::testing {

/// Reads `input` as lines of NAME=VALUE if it begins with HCOLL_, and else as a tuning file. Says
/// whether it had no mistake. Throws std::logic_error if something that holds for any input did
/// not.
bool check_parsers_on(std::string_view input);

}  // namespace openhcoll::testing
