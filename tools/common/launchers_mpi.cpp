#include "tools/common/launchers_mpi.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <fstream>

namespace openhcoll {
namespace {

namespace fs = std::filesystem;

constexpr std::array launcher_names{"hydra_pmi_proxy", "orterun", "orted",
                                    "prterun",         "prte",    "prted"};

struct Family {
  const char* common_soname;
  const char* built_library;
  const char* built_launcher;
};

constexpr Family open_mpi{"libmpi.so.40", OPENMPI_LIBRARY, OPENMPI_LAUNCHER};
constexpr Family mpich{"libmpi.so.12", MPICH_LIBRARY, MPICH_LAUNCHER};

pid_t parent_of(pid_t process) {
  std::ifstream status("/proc/" + std::to_string(process) + "/status");
  std::string word;
  while (status >> word && word != "PPid:") continue;
  pid_t parent = 0;
  status >> parent;
  return parent;
}

}  // namespace

std::optional<fs::path> launcher_program() {
  for (pid_t process = getppid(); process > 0; process = parent_of(process)) {
    std::error_code not_ours;
    fs::path program = fs::read_symlink("/proc/" + std::to_string(process) + "/exe", not_ours);
    if (std::ranges::count(launcher_names, program.filename().string()) != 0) return program;
  }
  return std::nullopt;
}

bool use_mpi_of(const fs::path& launcher, const std::string& family) {
  const Family& built = family == "openmpi" ? open_mpi : mpich;
  const fs::path bin = launcher.parent_path();
  std::error_code missing;
  if (fs::equivalent(bin, fs::canonical(built.built_launcher, missing).parent_path(), missing))
    return true;
  for (const char* folder : {"../lib", "../lib/release", "../lib64"}) {
    const fs::path library = fs::canonical(bin / folder / built.common_soname, missing);
    if (missing) continue;
    if (library == built.built_library) return true;
    const char* preloaded = std::getenv("LD_PRELOAD");
    setenv("LD_PRELOAD",
           (std::string(preloaded != nullptr ? preloaded : "") + ':' + library.string()).c_str(),
           1);
    return true;
  }
  return false;
}

}  // namespace openhcoll
