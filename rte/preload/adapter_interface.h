/* How the preloaded shim and the adapter that it loads find each other. */
#ifndef OPENHCOLL_RTE_PRELOAD_ADAPTER_INTERFACE_H
#define OPENHCOLL_RTE_PRELOAD_ADAPTER_INTERFACE_H

#ifdef __cplusplus
extern "C" {
#endif

typedef void (*openhcoll_any_function)(void);

typedef struct openhcoll_shim {
  /* The MPI library's own function, never one of the shim's; null if it has none. */
  openhcoll_any_function (*find)(const char* name);
  /* Sends the program's calls of `name` to `function`, if the shim has such an entry point. */
  void (*redirect)(const char* name, openhcoll_any_function function);
  /* Whether the MPI library is the file at this path, or has this soname. */
  int (*host_is)(const char* name);
} openhcoll_shim;

/* How the loaded MPI relates to the one that an adapter was built for, from worst to best. */
typedef enum openhcoll_fit {
  OPENHCOLL_NO_FIT,
  OPENHCOLL_SAME_FAMILY,
  OPENHCOLL_SAME_SONAME,
  OPENHCOLL_SAME_FILE
} openhcoll_fit;

/* Local, and safe to call under any MPI that has started. */
__attribute__((visibility("default"))) openhcoll_fit
openhcoll_adapter_fit(const openhcoll_shim* shim);

/* Collective over the world, right after MPI_Init. */
__attribute__((visibility("default"))) void openhcoll_adapter_attach(const openhcoll_shim* shim);

#ifdef __cplusplus
}
#endif

#endif
