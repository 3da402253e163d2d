/* Finds the MPI among the loaded libraries. Python loads it privately, where RTLD_NEXT cannot see.
 */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rte/preload/shim.h"

openhcoll_any_function function_in(void* library, const char* name) {
  return (openhcoll_any_function)dlsym(library, name);
}

struct NameSearch {
  int to_skip;
  const char* name;
};

static int skip_or_take_name(struct dl_phdr_info* object, size_t size, void* argument) {
  (void)size;
  struct NameSearch* search = argument;
  if (search->to_skip-- != 0) return 0;
  search->name = object->dlpi_name;
  return 1;
}

/* One at a time, because dlopen must not be called while the loader's list is being walked. */
static const char* name_of_loaded_object(int index) {
  struct NameSearch search = {index, NULL};
  dl_iterate_phdr(skip_or_take_name, &search);
  return search.name;
}

static int is_ours(void* symbol) {
  Dl_info theirs;
  Dl_info ours;
  return dladdr(symbol, &theirs) && dladdr((void*)is_ours, &ours) &&
         theirs.dli_fbase == ours.dli_fbase;
}

static void* find_anywhere(const char* name) {
  void* symbol = dlsym(RTLD_NEXT, name);
  const char* path = NULL;
  for (int index = 0; symbol == NULL && (path = name_of_loaded_object(index)) != NULL; ++index) {
    void* object = *path != '\0' ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (object == NULL) continue;
    symbol = dlsym(object, name);
    if (symbol != NULL && is_ours(symbol)) symbol = NULL;
    if (symbol == NULL) dlclose(object); /* otherwise it must stay loaded */
  }
  return symbol;
}

openhcoll_any_function next_definition(const char* name) {
  void* symbol = find_anywhere(name);
  if (symbol == NULL) {
    /* The program has seen our MPI_Bcast_init and the MPI has MPIX_Bcast_init, or the reverse. */
    const char* rest = strchr(name, '_');
    char other_name[64];
    snprintf(other_name, sizeof other_name, "%s%s%s", *name == 'P' ? "P" : "",
             rest[-1] == 'X' ? "MPI" : "MPIX", rest);
    symbol = find_anywhere(other_name);
  }
  if (symbol != NULL) return (openhcoll_any_function)symbol;
  fprintf(stderr, "openhcoll: the program called %s, which no loaded library defines\n", name);
  abort();
}

void* host_library(const char** path) {
  void* symbol = find_anywhere("PMPI_Comm_rank");
  Dl_info library;
  if (symbol == NULL || !dladdr(symbol, &library)) return NULL;
  *path = library.dli_fname;
  /* Global, so that the adapter's references bind to it. */
  return dlopen(*path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
}
