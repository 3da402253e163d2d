// Derived datatypes. A rank whose type does not map goes to the host's algorithm without telling
// us, while its peers come here, so we map every type that we can.
//
// The interface's callbacks give no size or extent and cannot pack. Guessing the host's padding
// could put data in the wrong place, so we ask its public MPI functions.
#pragma once

#include "rte/hcoll/datatypes.hpp"

namespace openhcoll::hcoll {

void find_type_functions();
bool serves_derived_types();

/// False if a peer with the same signature in a predefined type would not reach us.
bool describe_derived(void* type, openhcoll_datatype& layout);

int convert_derived(Towards direction, void* address, std::int64_t count, void* type, void* packed);

}  // namespace openhcoll::hcoll
