/* Hydra's ranks inherit the environment of their node's proxy, below the one that it forwards. With
 * -genvnone or -envlist, a site's LD_PRELOAD would therefore hook only the ranks beside mpiexec,
 * and they would wait for the others in vain. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rte/preload/shim.h"

void leave_environment_of_hydra_proxy(void) {
  if (strcmp(program_invocation_short_name, "hydra_pmi_proxy") != 0) return;
  const char* preloaded = getenv("LD_PRELOAD");
  if (preloaded == NULL) return;
  char entries[strlen(preloaded) + 1];
  char others[sizeof entries + 1];
  memcpy(entries, preloaded, sizeof entries);
  char* end = others;
  char* rest = entries;
  for (const char* entry = NULL; (entry = strsep(&rest, ": ")) != NULL;) {
    if (strstr(entry, "libopenhcoll-") == NULL) end = stpcpy(stpcpy(end, entry), ":");
  }
  *end = '\0';
  setenv("LD_PRELOAD", others, 1);
}
