#include "runtime/config/host_tuning.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "base/text.hpp"

namespace openhcoll {
namespace {

constexpr std::array for_one_collective{"OMPI_MCA_coll_tuned_", "I_MPI_ADJUST_", "MV2_", "MVP_"};
constexpr std::array for_all{"OMPI_MCA_coll_tuned_dynamic_rules_filename", "UCC_TL_UCP_TUNE"};

/// The longest name decides, since "allreduce" also holds "reduce".
std::optional<Kind> collective_named_in(std::string_view variable) {
  const std::string text = lower_case(variable);
  std::optional<Kind> found;
  for (const Kind kind : all_kinds) {
    const bool is_longer = !found || name_of(kind).size() > name_of(*found).size();
    if (is_longer && text.find(name_of(kind)) != std::string::npos) found = kind;
  }
  return found;
}

}  // namespace

std::vector<std::string> host_tuning_variables(const std::function<bool(Kind)>& was_taken) {
  std::vector<std::string> names;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    const std::string_view name = assignment.substr(0, assignment.find('='));
    if (std::ranges::count(for_all, name) != 0) {
      if (std::ranges::any_of(all_kinds, was_taken)) names.push_back(printable(name));
    } else if (std::ranges::any_of(for_one_collective,
                                   [&](auto* start) { return name.starts_with(start); })) {
      const std::optional<Kind> kind = collective_named_in(name);
      if (kind && was_taken(*kind)) names.push_back(printable(name));
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace openhcoll
