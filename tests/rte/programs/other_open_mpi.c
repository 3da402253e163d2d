/* Preloaded, it makes Open MPI pass for somebody else's build of the same release. */
#include <stdio.h>

__attribute__((visibility("default"))) int PMPI_Get_library_version(char* version, int* length) {
  *length = snprintf(version, 64, "%s, package: Another build,", OPENHCOLL_OPEN_MPI);
  return 0;
}
