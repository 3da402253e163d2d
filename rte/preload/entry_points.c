#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "rte/preload/interpose.h"
#include "rte/preload/shim.h"
#include "rte/start/mpi_abi.h"

#define WORDS_0(type) VOID_IF_##type
#define VOID_IF_Word void
#define VOID_IF_
#define WORDS_1(type) type a
#define WORDS_2(type) WORDS_1(type), type b
#define WORDS_3(type) WORDS_2(type), type c
#define WORDS_4(type) WORDS_3(type), type d
#define WORDS_5(type) WORDS_4(type), type e
#define WORDS_6(type) WORDS_5(type), type f
#define WORDS_7(type) WORDS_6(type), type g
#define WORDS_8(type) WORDS_7(type), type h
#define WORDS_9(type) WORDS_8(type), type i
#define WORDS_10(type) WORDS_9(type), type j
#define WORDS_11(type) WORDS_10(type), type k

enum {
#define ENTRY(name, n) index_of_##name,
#include "rte/preload/entry_points.def"
  entry_count
};

static void* host_functions[entry_count]; /* null where the MPI has no such function */
static _Atomic(void*) targets[entry_count];

/* Each entry point is one jump. So an address that is taken before MPI_Init stays right after it.
 */
#define ENTRY(name, n)                                                                \
  static int enter_##name(WORDS_##n(Word)) {                                          \
    void* to = atomic_load_explicit(&targets[index_of_##name], memory_order_relaxed); \
    return ((int (*)(WORDS_##n(Word)))to)(WORDS_##n());                               \
  }
#include "rte/preload/entry_points.def"

static const struct {
  const char* profiling_name;
  void* function;
} entries[entry_count] = {
#define ENTRY(name, n) {"P" #name, enter_##name},
#include "rte/preload/entry_points.def"
};

/* By either of its names; -1 if there is no such entry point. */
static int index_of(const char* name) {
  for (int i = 0; i < entry_count; ++i) {
    if (strcmp(entries[i].profiling_name + 1, name + (*name == 'P')) == 0) return i;
  }
  return -1;
}

/* Fortran bindings and tools call the PMPI_ names. Ranks may differ in the name that they use for
 * one call, so both lead to the same place. */
bool install_entry_points(void* mpi) {
  Replacement replacements[2 * entry_count];
  size_t count = 0;
  for (int i = 0; i < entry_count; ++i) {
    targets[i] = host_functions[i] = dlsym(mpi, entries[i].profiling_name);
    if (host_functions[i] == NULL) continue;
    replacements[count++] = (Replacement){host_functions[i], entries[i].function};
    void* plain = dlsym(mpi, entries[i].profiling_name + 1);
    if (plain != NULL && plain != host_functions[i])
      replacements[count++] = (Replacement){plain, entries[i].function};
  }
  dlerror(); /* it is not the program's error */
  return interpose(replacements, count);
}

void* function_behind_entry_point(const char* name) {
  const int index = index_of(name);
  return index >= 0 ? host_functions[index] : NULL;
}

void* target_of_entry_point(const char* name) {
  const int index = index_of(name);
  return index >= 0 ? targets[index] : NULL;
}

bool both_names_lead_to_entry_point(const char* name) {
  const int i = index_of(name);
  return i >= 0 && dlsym(RTLD_DEFAULT, entries[i].profiling_name) == entries[i].function &&
         dlsym(RTLD_DEFAULT, entries[i].profiling_name + 1) == entries[i].function;
}

void openhcoll_shim_redirect(const char* name, void* function) {
  const int index = index_of(name);
  if (index >= 0) targets[index] = function;
}
