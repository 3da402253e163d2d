#include "rte/heap/extents.h"

/* A list of runs that may be too short is not searched to its end. */
enum { MOST_RUNS_TRIED = 16 };

static int class_of(uint32_t units) { return EXTENT_CLASSES - 1 - __builtin_clz(units); }

static uint32_t* list_of(struct extents* all, const struct extent* run) {
  return &all->lists[run->state][class_of(run->units)];
}

static void add(struct extents* all, uint32_t first, uint32_t units, enum extent_state state) {
  struct extent* run = &all->table[first];
  *run = all->table[first + units - 1] = (struct extent){.units = units, .state = state};
  all->units_in[state] += units;
  if (state == EXTENT_USED) return;
  run->next = *list_of(all, run);
  all->table[run->next].previous = first;
  *list_of(all, run) = first;
}

/* Returns the run's length. */
static uint32_t remove_run(struct extents* all, uint32_t first) {
  const struct extent* run = &all->table[first];
  all->units_in[run->state] -= run->units;
  if (run->state != EXTENT_USED) {
    *(run->previous != 0 ? &all->table[run->previous].next : list_of(all, run)) = run->next;
    all->table[run->next].previous = run->previous;
  }
  return run->units;
}

static void add_merged(struct extents* all, uint32_t first, uint32_t units,
                       enum extent_state state) {
  if (first + units < all->end && all->table[first + units].state == state) {
    units += remove_run(all, first + units);
  }
  if (all->table[first - 1].state == state) {
    first -= all->table[first - 1].units;
    units += remove_run(all, first);
  }
  add(all, first, units, state);
}

void extents_init(struct extents* all, struct extent* table) {
  *all = (struct extents){.table = table, .end = 1};
  table[0].state = EXTENT_USED;
}

void extents_grow(struct extents* all, uint32_t units) {
  all->end += units;
  add_merged(all, all->end - units, units, EXTENT_CLEAN);
}

uint32_t extents_take(struct extents* all, uint32_t units, enum extent_state state) {
  for (int size_class = class_of(units); size_class < EXTENT_CLASSES; ++size_class) {
    uint32_t first = all->lists[state][size_class];
    for (int tried = 0; first != 0 && tried < MOST_RUNS_TRIED; ++tried) {
      if (all->table[first].units >= units) {
        const uint32_t rest = remove_run(all, first) - units;
        add(all, first, units, EXTENT_USED);
        if (rest != 0) add(all, first + units, rest, state);
        return first;
      }
      first = all->table[first].next;
    }
  }
  return 0;
}

uint32_t extents_take_any_dirty(struct extents* all) {
  for (int size_class = 0; size_class < EXTENT_CLASSES; ++size_class) {
    const uint32_t first = all->lists[EXTENT_DIRTY][size_class];
    if (first != 0) return extents_take(all, all->table[first].units, EXTENT_DIRTY);
  }
  return 0;
}

void extents_split(struct extents* all, uint32_t first, uint32_t units) {
  const uint32_t rest = remove_run(all, first) - units;
  add(all, first, units, EXTENT_USED);
  add(all, first + units, rest, EXTENT_USED);
}

void extents_free(struct extents* all, uint32_t first, enum extent_state state) {
  add_merged(all, first, remove_run(all, first), state);
}
