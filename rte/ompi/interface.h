/* How the component finds the adapter that it loads. They are two files because Open MPI loads
 * every component, wanted or not, and merely loading UCX has effects. */
#ifndef OPENHCOLL_RTE_OMPI_INTERFACE_H
#define OPENHCOLL_RTE_OMPI_INTERFACE_H

/* clang-format off: Open MPI's headers need this one first. */
#include "ompi_config.h"
/* clang-format on */
#include "ompi/mca/coll/coll.h"

typedef struct openhcoll_ompi_adapter {
  /* Arranges for the runtime to start with MPI. False if another adapter has the process. */
  bool (*open)(void);
  void (*close)(void);
  mca_coll_base_module_t* (*new_module)(void);
} openhcoll_ompi_adapter;

__attribute__((visibility("default"))) extern const openhcoll_ompi_adapter openhcoll_ompi;

#endif
