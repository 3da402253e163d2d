// hcoll-run: execs a program, with OpenHcoll preloaded and switched on.
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "tools/common/launch.hpp"
#include "tools/common/preload.hpp"

namespace openhcoll {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view command = "hcoll-run";

constexpr const char* help =
    R"(Usage: mpirun [MPIRUN OPTIONS] hcoll-run [OPTIONS] [--] PROGRAM [ARGUMENTS]

Runs an unmodified MPI program on OpenHcoll's collectives. PROGRAM is looked up
in PATH, and may be a script or an interpreter. Its arguments are left alone.

      --adapter NAME  how to hook in: ompi for the Open MPI component, pmpi for
                      the preload layer, hcoll for an MPI built with libhcoll.
                      The default, auto, takes the component where it fits the
                      running Open MPI exactly, and else the preload layer.
      --advise        run on the MPI's own collectives, and record the calls in
                      hcoll-recording.json, or in $HCOLL_RECORD, for hcoll-advise
      --auto          for hooking every job of a site: sets HCOLL_ENABLE=auto, so
                      that the site file and coll_hcoll_enable can opt out
  -h, --help          print this text
      --version       print the version

HCOLL_ENABLE=0 leaves every call to the MPI, and HCOLL_STATS=1 shows at the end
which calls OpenHcoll took. hcoll-info lists the other variables.

Exit status: the program's own, or 2 for bad usage, 125 if OpenHcoll cannot be
preloaded, 126 if PROGRAM cannot be run, 127 if it is not found.
)";

int print_once(const char* text) {
  if (launcher_rank().value_or(0) == 0) std::fputs(text, stdout);
  return 0;
}

/// Every rank reports for itself, because a program can be missing on some nodes only.
[[noreturn]] void explain_failed_exec(const std::string& program, int error) {
  std::error_code ignored;
  const fs::file_status file = fs::status(program, ignored);
  const bool searched = program.find('/') == std::string::npos;

  if (error != ENOENT && error != ENOTDIR) {
    const char* reason = std::strerror(!searched && fs::is_directory(file) ? EISDIR : error);
    fail(command, program + ": " + reason, exit_cannot_execute);
  }
  std::string reason = searched ? "not found in PATH" : "no such file";
  if (fs::is_regular_file(file)) {
    reason =
        searched ? reason + "; did you mean ./" + program + "?" : "its interpreter was not found";
  }
  fail(command, program + ": " + reason, exit_not_found);
}

void force_adapter(const char* name) {
  constexpr std::array<std::string_view, 4> names{"auto", "ompi", "pmpi", "hcoll"};
  if (name == nullptr || std::ranges::count(names, name) == 0) {
    fail(command, "--adapter takes auto, ompi, pmpi or hcoll", exit_bad_usage);
  }
  setenv("HCOLL_ADAPTER", name, 1);
}

void ask_for_recording() {
  setenv("HCOLL_RECORD", "hcoll-recording.json", 0);
  // The component would also record the collectives that Open MPI makes for itself.
  setenv("HCOLL_ADAPTER", "pmpi", 0);
}

int run(char** arguments) {
  const char* enable = "1";
  while (*arguments != nullptr && **arguments == '-') {
    const std::string option = *arguments++;
    if (option == "--") break;
    if (option == "-h" || option == "--help") return print_once(help);
    if (option == "--version") return print_once("hcoll-run (OpenHcoll) " OPENHCOLL_VERSION "\n");
    if (option == "--advise") {
      ask_for_recording();
    } else if (option == "--auto") {
      enable = "auto";
    } else if (option == "--adapter") {
      force_adapter(*arguments++);
    } else if (option.starts_with("--adapter=")) {
      force_adapter(&option[option.find('=') + 1]);
    } else {
      fail(command,
           "unknown option " + option + " (mpirun's options go before hcoll-run; see --help)",
           exit_bad_usage);
    }
  }
  if (*arguments == nullptr) fail(command, "no program to run (see --help)", exit_bad_usage);

  preload_runtime(command, enable);
  execvp(*arguments, arguments);
  const int error = errno;
  explain_failed_exec(*arguments, error);
}

}  // namespace
}  // namespace openhcoll

int main(int /*argc*/, char** argv) { return openhcoll::run(argv + 1); }
