#include "algos/direct/errands.hpp"

namespace openhcoll {

Task Errands::run(Channel channel) const {
  for (const Errand& errand : list()) {
    if (errand.from == channel.rank()) {
      errand.combine_own();
    } else {
      co_await channel.receive(errand.from, errand.into, errand.combine);
    }
  }
}

}  // namespace openhcoll
