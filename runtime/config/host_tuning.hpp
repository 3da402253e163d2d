// The variables with which a job tunes its MPI's own collectives.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "algos/collective.hpp"

namespace openhcoll {

/// Those of this process that are about a collective which `was_taken`, or about all.
std::vector<std::string> host_tuning_variables(const std::function<bool(Kind)>& was_taken);

}  // namespace openhcoll
