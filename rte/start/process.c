#include "rte/start/process.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void path_from_this_library(const char* relative, char* path, size_t size) {
  Dl_info library;
  char real[PATH_MAX];
  const bool found =
      dladdr((void*)path_from_this_library, &library) && realpath(library.dli_fname, real) != NULL;
  const int folder_length = found ? (int)(strrchr(real, '/') + 1 - real) : 0;
  snprintf(path, size, "%.*s%s", folder_length, found ? real : "", relative);
}

/* The program comes first, since it may hold the only live copy of a library's variable. */
void* symbol_for(void* library, const char* name) {
  void* symbol = dlsym(RTLD_DEFAULT, name);
  if (symbol == NULL && library != NULL) symbol = dlsym(library, name);
  dlerror(); /* it is not the program's error */
  return symbol;
}

const char* failure_to_load(const char* error) {
  static char reason[PATH_MAX];
  snprintf(reason, sizeof reason, "cannot load %s", error);
  return reason;
}

static const char blanks[] = " \t\r\n";

/* In any case, and with any blanks around it, as the core reads its variables. */
static bool variable_is(const char* name, const char* word) {
  const char* value = getenv(name);
  if (value == NULL) return *word == '\0';
  value += strspn(value, blanks);
  if (strncasecmp(value, word, strlen(word)) != 0) return false;
  value += strlen(word);
  return value[strspn(value, blanks)] == '\0';
}

bool enable_is_set(void) { return !variable_is("HCOLL_ENABLE", ""); }

static bool variable_is_one_of(const char* name, const char* const* words) {
  while (*words != NULL && !variable_is(name, *words)) ++words;
  return *words != NULL;
}

bool variable_is_on(const char* name) {
  return variable_is_one_of(name, (const char*[]){"1", "y", "yes", "on", "true", NULL});
}

static bool variable_is_off(const char* name) {
  return variable_is_one_of(name, (const char*[]){"0", "n", "no", "off", "false", NULL});
}

bool enable_is_off(void) {
  return variable_is_off(variable_is("HCOLL_ENABLE", "auto") ? "OMPI_MCA_coll_hcoll_enable"
                                                             : "HCOLL_ENABLE");
}

bool adapter_is_forced(const char* name) { return variable_is("HCOLL_ADAPTER", name); }

bool adapter_is_allowed(const char* name) {
  return adapter_is_forced(name) ||
         !variable_is_one_of("HCOLL_ADAPTER", (const char*[]){"ompi", "pmpi", "hcoll", NULL});
}

bool component_has_process(void) {
  bool (*ask)(void) = symbol_for(NULL, "openhcoll_component_has_process");
  return ask != NULL && ask();
}

bool is_first_rank(void) {
  const char* variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
  for (size_t i = 0; i < sizeof variables / sizeof *variables; ++i) {
    const char* rank = getenv(variables[i]);
    if (rank != NULL) return strcmp(rank, "0") == 0;
  }
  return true;
}
