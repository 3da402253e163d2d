/* The bookkeeping of the shared heap: runs of equal units, which it never touches. A free run is
 * dirty while its pages still hold memory, and clean once they read as zeroes. The caller locks. */
#ifndef OPENHCOLL_RTE_HEAP_EXTENTS_H
#define OPENHCOLL_RTE_HEAP_EXTENTS_H

#include <stddef.h>
#include <stdint.h>

enum extent_state { EXTENT_DIRTY, EXTENT_CLEAN, EXTENT_USED };
enum { EXTENT_CLASSES = 32 };

/* An entry is valid for the first and the last unit of each run. Unit 0 is never handed out, so 0
 * means none. */
struct extent {
  uint32_t units;
  uint32_t state;
  uint32_t previous, next; /* in a list of free runs */
};

struct extents {
  struct extent* table;              /* zeroed, with an entry for each unit */
  uint32_t end;                      /* of the runs */
  uint32_t lists[2][EXTENT_CLASSES]; /* by state, and by the logarithm of the length */
  size_t units_in[3];                /* by state */
};

void extents_init(struct extents* all, struct extent* table);
/* Adds clean units at the end. */
void extents_grow(struct extents* all, uint32_t units);

/* The first unit of a run of this length, cut from a free one in this state; or 0. */
uint32_t extents_take(struct extents* all, uint32_t units, enum extent_state state);
/* Takes a whole dirty run; or 0. */
uint32_t extents_take_any_dirty(struct extents* all);
/* Cuts a used run in two, after `units`. */
void extents_split(struct extents* all, uint32_t first, uint32_t units);
void extents_free(struct extents* all, uint32_t first, enum extent_state state);

#endif
