// The tools are built for one MPI of each family, and must run on the one whose launcher started
// them. Otherwise they would measure another library than the site's.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace openhcoll {

/// The launcher or daemon that this process descends from. There is none under srun.
std::optional<std::filesystem::path> launcher_program();

/// Preloads the library of `launcher`'s MPI, unless the build for `family` is linked with it. False
/// if that cannot be found.
bool use_mpi_of(const std::filesystem::path& launcher, const std::string& family);

}  // namespace openhcoll
