/* The hooks through which Open MPI starts and drives the runtime. */
#include "rte/ompi/module.h"

/* clang-format off: these come after ompi_config.h. */
#include "ompi/mca/hook/base/base.h"
#include "opal/runtime/opal_progress.h"
#include "rte/ompi/bridge.h"
/* clang-format on */

/* The wire-up uses the MPI's own collectives, so it waits for the end of MPI_Init. The preload
 * layer does the same there, which lets a job that mixes the two notice it. */
static void after_init(int argc, char** argv, int requested, int* provided) {
  (void)argc;
  (void)argv;
  (void)requested;
  (void)provided;
  opal_progress_register(on_progress);
  on_mpi_started();
}

static ompi_hook_base_component_t hooks = {.hookm_mpi_init_bottom = after_init};

static bool open_adapter(void) {
  return openhcoll_claim_process("ompi") != 0 &&
         ompi_hook_base_register_callbacks(&hooks) == OMPI_SUCCESS;
}

static void close_adapter(void) {
  opal_progress_unregister(on_progress);
  ompi_hook_base_deregister_callbacks(&hooks);
}

void drive_open_mpi(void* unused) {
  (void)unused;
  opal_progress();
}

const openhcoll_ompi_adapter openhcoll_ompi = {open_adapter, close_adapter, new_module};
