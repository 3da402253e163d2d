#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "rte/preload/shim.h"

/* On 64-bit Linux each integer or pointer argument has a register or a stack word to itself. */
typedef uintptr_t word;

#define WORDS_0(type) VOID_IF_##type
#define VOID_IF_word void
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

/* Each entry point is one jump through its target, which at first is a function that finds one. */
#define ENTRY(name, n)                                                                            \
  static int first_##name(WORDS_##n(word));                                                       \
  static _Atomic(openhcoll_any_function) target_##name = (openhcoll_any_function)first_##name;    \
  EXPORTED int name(WORDS_##n(word)) {                                                            \
    const openhcoll_any_function to = atomic_load_explicit(&target_##name, memory_order_relaxed); \
    return ((int (*)(WORDS_##n(word)))to)(WORDS_##n());                                           \
  }                                                                                               \
  static int first_##name(WORDS_##n(word)) {                                                      \
    note_first_call();                                                                            \
    const openhcoll_any_function to = next_definition(#name);                                     \
    atomic_store(&target_##name, to);                                                             \
    return ((int (*)(WORDS_##n(word)))to)(WORDS_##n());                                           \
  }
#include "rte/preload/entry_points.def"

static const struct {
  const char* name;
  _Atomic(openhcoll_any_function)* target;
} entry_points[] = {
#define ENTRY(name, n) {#name, &target_##name},
#include "rte/preload/entry_points.def"
};

void redirect_entry_point(const char* name, openhcoll_any_function function) {
  for (size_t i = 0; i < sizeof entry_points / sizeof *entry_points; ++i) {
    if (strcmp(entry_points[i].name, name) == 0) atomic_store(entry_points[i].target, function);
  }
}
