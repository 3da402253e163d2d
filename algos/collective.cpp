#include "algos/collective.hpp"

namespace openhcoll {

std::string name_of(Kind kind, Form form) {
  std::string name(form == OPENHCOLL_NONBLOCKING ? "i" : "");
  name += name_of(kind);
  if (form == OPENHCOLL_PERSISTENT) name += "_init";
  return name;
}

}  // namespace openhcoll
