/* Memory with one lifetime, such as a request's or a catalog's, freed all at once. */
#pragma once

#include <glib.h>

typedef struct arena Arena;

struct arena *arena_new(void);
void arena_free(struct arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arena, arena_free)

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t bytes);
#define arena_make(arena, type, count) ((type *)arena_alloc(arena, sizeof(type) * (count)))

/* A copy of the bytes with a NUL after them. */
char *arena_copy(struct arena *arena, const char *bytes, size_t length);
char *arena_text(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Has the arena call destroy(object) when it is freed. Returns object. */
void *arena_own(struct arena *arena, void *object, GDestroyNotify destroy);

/* A growing array in an arena: LIST(struct task) tasks = {0}; *LIST_ADD(arena, tasks) = task;
 * A new item is zeroed. Adding may move the items, so keep no pointer to one across it. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }
#define LIST_ADD(arena, list)                                                                      \
    ((list).items = arena_grow(arena, (list).items, (list).count, sizeof *(list).items),           \
     &(list).items[(list).count++])
#define LIST_EACH(item, list)                                                                      \
    for (__typeof__(*(list).items) *item = (list).items;                                           \
         item && item < (list).items + (list).count; item++)

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_bytes);
