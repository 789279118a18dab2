#include "base/arena.h"

#include <stdalign.h>
#include <stddef.h>

#define BLOCK_BYTES 16000
#define FIRST_LIST_ITEMS 4

struct owned {
    struct owned *next;
    void *object;
    GDestroyNotify destroy;
};

struct block {
    struct block *next;
    alignas(max_align_t) char bytes[];
};

struct arena {
    struct block *blocks;
    struct owned *owned;
    char *free;
    size_t free_bytes;
};

struct arena *arena_new(void)
{
    return g_new0(struct arena, 1);
}

void arena_free(struct arena *arena)
{
    if (!arena)
        return;
    for (struct owned *owned = arena->owned; owned; owned = owned->next)
        owned->destroy(owned->object);
    while (arena->blocks) {
        struct block *block = arena->blocks;

        arena->blocks = block->next;
        g_free(block);
    }
    g_free(arena);
}

static char *add_block(struct arena *arena, size_t bytes)
{
    struct block *block = g_malloc(sizeof *block + bytes);

    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

static void *take(struct arena *arena, size_t bytes)
{
    bytes = (bytes / alignof(max_align_t) + 1) * alignof(max_align_t);
    if (bytes > arena->free_bytes) {
        if (bytes > BLOCK_BYTES / 4)
            return add_block(arena, bytes);
        arena->free = add_block(arena, BLOCK_BYTES);
        arena->free_bytes = BLOCK_BYTES;
    }
    arena->free += bytes;
    arena->free_bytes -= bytes;
    return arena->free - bytes;
}

void *arena_alloc(struct arena *arena, size_t bytes)
{
    return memset(take(arena, bytes), 0, bytes);
}

char *arena_copy(struct arena *arena, const char *bytes, size_t length)
{
    char *copy = take(arena, length + 1);

    if (length)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *arena_text(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = g_strdup_vprintf(format, args);
    va_end(args);
    return arena_own(arena, text, g_free);
}

void *arena_own(struct arena *arena, void *object, GDestroyNotify destroy)
{
    struct owned *owned = take(arena, sizeof *owned);

    *owned = (struct owned){arena->owned, object, destroy};
    arena->owned = owned;
    return object;
}

/* Room is the count rounded up to a power of two, so it need not be stored. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_bytes)
{
    if (count == 0) {
        items = take(arena, FIRST_LIST_ITEMS * item_bytes);
    } else if (count >= FIRST_LIST_ITEMS && (count & (count - 1)) == 0) {
        items = memcpy(take(arena, 2 * count * item_bytes), items, count * item_bytes);
    }
    memset((char *)items + count * item_bytes, 0, item_bytes);
    return items;
}
