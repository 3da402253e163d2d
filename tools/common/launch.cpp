#include "tools/common/launch.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tools/common/launchers_mpi.hpp"

namespace openhcoll {
namespace {

namespace fs = std::filesystem;

constexpr std::array families{"openmpi", "mpich"};

struct RankVariable {
  const char* name;
  const char* family;
};

// An mpirun inside a Slurm job starts its daemons through srun, whose variables the ranks then
// inherit. So each mpirun's own variable comes before those that srun may have set.
constexpr std::array<RankVariable, 4> rank_variables{{
    {"OMPI_COMM_WORLD_RANK", "openmpi"},
    {"PMI_RANK", "mpich"},
    {"PMI_ID", "mpich"},
    {"PMIX_RANK", "openmpi"},
}};

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

const RankVariable* rank_variable() {
  for (const RankVariable& variable : rank_variables) {
    if (is_set(variable.name)) return &variable;
  }
  return nullptr;
}

/// An mpirun can start only its own MPI's programs, whereas srun can start any.
bool started_by_mpirun() { return is_set("OMPI_COMM_WORLD_RANK") || is_set("MPI_LOCALRANKID"); }

fs::path choose_build(std::string_view name) {
  const fs::path folder = install_root() / "libexec/openhcoll";
  const auto build_for = [&](const std::string& family) {
    return folder / (std::string(name) + "-" + family);
  };
  const auto is_there = [](const fs::path& file) { return access(file.c_str(), F_OK) == 0; };

  if (const std::optional<std::string> family = launcher_family()) {
    if (is_there(build_for(*family))) {
      const std::optional<fs::path> launcher = launcher_program();
      if (!launcher || use_mpi_of(*launcher, *family)) return build_for(*family);
      fail(name,
           "cannot find the library of the MPI that " + launcher->string() +
               " belongs to: build OpenHcoll with that MPI's mpicc",
           exit_bad_installation);
    }
    if (started_by_mpirun()) {
      fail(name,
           "started by the mpirun of " + *family + ", but " + build_for(*family).string() +
               " is missing: build OpenHcoll with that MPI's mpicc on the PATH",
           exit_bad_installation);
    }
  }
  for (const char* family : families) {
    if (is_there(build_for(family))) return build_for(family);
  }
  fail(name,
       "no build for any MPI in " + folder.string() + ": build OpenHcoll with an mpicc on the PATH",
       exit_bad_installation);
}

}  // namespace

std::optional<std::string> launcher_family() {
  const RankVariable* variable = rank_variable();
  if (variable == nullptr) return std::nullopt;
  return variable->family;
}

std::optional<int> launcher_rank() {
  const RankVariable* variable = rank_variable();
  const char* text = std::getenv(variable != nullptr ? variable->name : "SLURM_PROCID");
  if (text == nullptr) return std::nullopt;
  int rank = 0;
  if (std::from_chars(text, text + std::strlen(text), rank).ec != std::errc{}) return std::nullopt;
  return rank;
}

fs::path install_root() {
  std::error_code error;
  const fs::path program = fs::read_symlink("/proc/self/exe", error);
  if (error) {
    fail(program_invocation_short_name, "cannot read /proc/self/exe: " + error.message(),
         exit_bad_installation);
  }
  return program.parent_path().parent_path();
}

void exec_mpi_tool(std::string_view name, char** argv) {
  const fs::path program = choose_build(name);
  execv(program.c_str(), argv);
  const std::string reason = std::strerror(errno);
  fail(name, "cannot run " + program.string() + ": " + reason, exit_cannot_execute);
}

void fail(std::string_view command, const std::string& message, int status) {
  const std::string line = std::string(command) + ": " + message + "\n";
  std::fputs(line.c_str(), stderr);  // in one piece, since other ranks may be writing too
  std::exit(status);
}

}  // namespace openhcoll
