/* How the preloaded shim and the adapter that it loads find each other. */
#ifndef OPENHCOLL_RTE_PRELOAD_ADAPTER_INTERFACE_H
#define OPENHCOLL_RTE_PRELOAD_ADAPTER_INTERFACE_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct openhcoll_shim {
  /* The MPI library's own function, never one of the shim's; null if it has none. */
  void* (*find)(const char* name);
  /* Sends the program's calls of `name` to `function`, if the shim has such an entry point. */
  void (*redirect)(const char* name, void* function);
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

typedef struct openhcoll_adapter {
  /* Local, and safe to call under any MPI that has started. */
  openhcoll_fit (*fit)(const openhcoll_shim* shim);
  /* Returns null, or why it has failed. */
  const char* (*load_core)(void);
  void (*unload_core)(void);
  /* Collective over the world. Nonzero if the runtime has started. At the end of MPI_Init both
   * addresses are null. With Sessions they are those of two communicators of all processes: one
   * that a started runtime keeps for itself, and the program's first. */
  int (*attach)(const openhcoll_shim* shim, const void* own_world, const void* first_comm);
  /* Collective, for a runtime that has started with Sessions. */
  void (*detach)(void);
} openhcoll_adapter;

__attribute__((visibility("default"))) extern const openhcoll_adapter openhcoll_pmpi;

#ifdef __cplusplus
}
#endif

#endif
