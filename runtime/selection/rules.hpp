#pragma once

namespace openhcoll {

struct Rules {};

}  // namespace openhcoll
