// Arranges for the next program that this process execs to run on OpenHcoll.
#pragma once

#include <string>
#include <string_view>

namespace openhcoll {

/// Puts the shim into LD_PRELOAD, and sets HCOLL_ENABLE to `enable` if it is unset or `auto`. Doing
/// so twice changes nothing. If the shim cannot be preloaded, says why in the name of `command` and
/// exits.
void preload_runtime(std::string_view command, const char* enable = "1");

/// Whether this process has the shim in LD_PRELOAD, and HCOLL_ENABLE=auto.
bool is_hooked_by_site();

/// The LD_PRELOAD value `list` with `shim` at its front and no other copy of the shim. A sanitizer
/// runtime at the front stays there, since it refuses to work from anywhere else.
std::string with_shim_first(std::string_view list, std::string_view shim);

}  // namespace openhcoll
