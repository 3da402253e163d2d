/* The public header, alone, in strict C99. */
#include <openhcoll/openhcoll.h>

openhcoll_status barrier_from_c(openhcoll_context* context) {
  openhcoll_collective barrier = {0};
  barrier.struct_size = sizeof barrier;
  barrier.kind = OPENHCOLL_BARRIER;
  return openhcoll_run(context, &barrier);
}
