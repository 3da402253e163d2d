/* The C API, for an adapter. None links the core, which only enters a job that will use it. */
#ifndef OPENHCOLL_RTE_START_CORE_H
#define OPENHCOLL_RTE_START_CORE_H

#include <openhcoll/openhcoll.h>

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
#define CORE_FUNCTIONS(X)                                                                      \
  X(claim_process) X(init) X(finalize) X(progress) X(idle) X(count_fallback) X(world)          \
  X(context_create) X(context_derive_identity) X(context_duplicate) X(context_destroy)         \
  X(context_identify) X(run) X(start) X(prepare) X(restart) X(peek) X(test) X(wait) X(watch)   \
  X(take_finished) X(request_free) X(typemap_create) X(typemap_append) X(typemap_free)          \
  X(datatype_set_map) X(end_declined_call) X(report_abort) X(times_declined_calls)             \
  X(end_declined_start) X(declined_request_enter) X(declined_request_leave)                    \
  X(declined_request_free)
/* clang-format on */

struct Core {
#define DECLARE(name) __typeof__(&openhcoll_##name) name; /* NOLINT(bugprone-macro-parentheses) */
  CORE_FUNCTIONS(DECLARE)
#undef DECLARE
};
__attribute__((visibility("hidden"))) extern struct Core core;

/* Fills in `core`, or says why it cannot. `folder` is the core's folder, relative to this library.
 */
const char* load_core(const char* folder, const char* adapter);
void unload_core(void);

#ifdef __cplusplus
}
#endif

#endif
