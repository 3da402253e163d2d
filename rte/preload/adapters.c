/* Loads the adapter that fits the MPI best. Each one beside the shim judges for itself. */
#include <dirent.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#include "rte/preload/loading.h"
#include "rte/preload/shim.h"

/* Before any adapter, so that an adapter's failure to load can only mean that it does not fit. */
static void load_core(void) {
  if (dlopen(CORE_SONAME, RTLD_LAZY | RTLD_NOLOAD) != NULL) return;
  char path[PATH_MAX];
  path_from_this_library("../" CORE_SONAME, path, sizeof path);
  load_adapter(path, "openhcoll_init");
}

static int is_adapter(const struct dirent* file) {
  return fnmatch("libopenhcoll-pmpi-*.so", file->d_name, 0) == 0;
}

static openhcoll_fit fit_of(void* adapter, const openhcoll_shim* shim) {
  const openhcoll_any_function fit = function_in(adapter, "openhcoll_adapter_fit");
  return fit != NULL ? ((__typeof__(&openhcoll_adapter_fit))fit)(shim) : OPENHCOLL_NO_FIT;
}

void* load_best_adapter(const openhcoll_shim* shim) {
  char path[PATH_MAX];
  path_from_this_library(".", path, sizeof path);
  struct dirent** files = NULL;
  const int count = scandir(path, &files, is_adapter, versionsort);
  if (count > 0) load_core();

  void* best = NULL;
  openhcoll_fit best_fit = OPENHCOLL_NO_FIT;
  for (int i = 0; i < count && best_fit != OPENHCOLL_SAME_FILE; ++i) {
    path_from_this_library(files[i]->d_name, path, sizeof path);
    void* adapter = dlopen(path, RTLD_NOW | RTLD_LOCAL); /* fails if the MPI lacks a symbol */
    const openhcoll_fit fit = adapter != NULL ? fit_of(adapter, shim) : OPENHCOLL_NO_FIT;
    void* loser = adapter;
    if (fit > best_fit) {
      loser = best;
      best = adapter;
      best_fit = fit;
    }
    if (loser != NULL) dlclose(loser);
  }
  for (int i = 0; i < count; ++i) free(files[i]);
  free((void*)files);
  return best;
}
