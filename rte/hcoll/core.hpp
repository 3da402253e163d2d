// The C API, loaded once a host asks for it. Open MPI loads libhcoll into every job, and linking
// the core would bring UCX and its signal handlers along.
#pragma once

#include <openhcoll/openhcoll.h>

#include <string>

namespace openhcoll::hcoll {

// clang-format off
#define CORE_FUNCTIONS(X)                                                                 \
  X(claim_process) X(init) X(finalize) X(progress) X(count_fallback) X(world)             \
  X(context_create) X(context_destroy) X(run) X(start) X(peek) X(request_free)
// clang-format on

struct Core {
#define DECLARE(name) decltype(&openhcoll_##name) name;  // NOLINT(bugprone-macro-parentheses)
  CORE_FUNCTIONS(DECLARE)
#undef DECLARE
};
inline constinit Core core{};

inline constexpr const char* adapter_name = "hcoll";

/// False if another adapter takes this process's calls. If true, `core` is filled in.
bool claim_process();

void say(const std::string& line);
/// The interface has no way to report an error: the host would run the call again, on this rank
/// alone.
[[noreturn]] void give_up(const std::string& why);

}  // namespace openhcoll::hcoll
