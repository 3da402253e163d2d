// A whole run as rank 0 sees it: one collective after the other, each saved as soon as it is done.
#pragma once

#include <iosfwd>

#include "tools/tune/lab.hpp"
#include "tools/tune/options.hpp"
#include "tools/tune/site.hpp"

namespace openhcoll::tune {

/// `loaded_file` is what HCOLL_TUNING_FILE names, or empty. Returns the exit status.
int run_session(const Options& options, const std::string& loaded_file, const Site& site, Lab& lab,
                std::ostream& out, std::ostream& errors);

}  // namespace openhcoll::tune
