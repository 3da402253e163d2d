/* How a tool or a test, which is not linked with the core, asks the runtime that an adapter has
 * started in its process. For C and C++. */
#ifndef OPENHCOLL_TOOLS_COMMON_RUNNING_H
#define OPENHCOLL_TOOLS_COMMON_RUNNING_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each gives null or 0 if no runtime is running. */
const char* running_adapter(void);
const char* running_hierarchy(void);
uint64_t running_handled_calls(void);

#ifdef __cplusplus
}
#endif

#endif
