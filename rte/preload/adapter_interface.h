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
} openhcoll_shim;

/* Collective over the world, right after MPI_Init.
 * `veto` is null, or says why this process cannot be hooked. */
__attribute__((visibility("default"))) void openhcoll_adapter_attach(const openhcoll_shim* shim,
                                                                     const char* veto);

#ifdef __cplusplus
}
#endif

#endif
