#include "base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef RAYFIT_SANITIZE
#include <sanitizer/asan_interface.h>
/* Marks take memory, so a vast slab, as a false header asks for, goes without. */
#define MARK(how, slab, address, bytes) \
    ((slab)->size < (256 << 20) ? ASAN_##how##_MEMORY_REGION(address, bytes) : (void)0)
#else
#define MARK(how, slab, address, bytes)
#endif

enum {
    LINE = 64,
    SMALL_SLAB = 16 << 10,
    HUGE_PAGE = 2 << 20,
    ROOM_TO_GROW = 32 << 20,
    FIRST_CAPACITY = 16
};

typedef struct arena_slab {
    struct arena_slab *previous;
    size_t size;
    bool mapped;
    char *advised; /* the end of the huge pages */
} arena_slab;

static char *align_up(char *address, size_t unit)
{
    return address + (-(uintptr_t)address & (unit - 1));
}

/* Page faults on fresh memory can cost as much as a whole adjustment, so it asks for huge pages. */
static void advise_up_to(arena_slab *slab, const char *end)
{
    const size_t size = slab->mapped && end > slab->advised
                            ? (size_t)(end - slab->advised) / HUGE_PAGE * HUGE_PAGE
                            : 0;
#ifdef MADV_HUGEPAGE
    if (size) madvise(slab->advised, size, MADV_HUGEPAGE);
#endif
    slab->advised += size;
}

/* Small slabs come from the heap, which repeated calls find warm. */
static bool add_slab(arena *arena, size_t bytes)
{
    const bool mapped = bytes >= HUGE_PAGE / 2;
    const size_t size = mapped ? ROUND_UP(bytes + LINE, HUGE_PAGE) + HUGE_PAGE : bytes + 2 * LINE;
    char *memory = mapped ? mmap(NULL, size, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                          : malloc(size);
    if (mapped ? memory == MAP_FAILED : !memory) return false;
    char *start = align_up(memory + sizeof(arena_slab), mapped ? HUGE_PAGE : LINE);
    const size_t room = size - (size_t)(start - memory);
    arena_slab *slab = (arena_slab *)memory;
    *slab = (arena_slab){arena->slabs, size, mapped, start};
    if (!arena->is_frugal) advise_up_to(slab, start + room);
    arena->slabs = slab;
    arena->next = start;
    arena->room = room;
    MARK(POISON, slab, start, room);
    return true;
}

void arena_expect(arena *arena, size_t bytes)
{
    if (bytes > arena->room && !add_slab(arena, bytes)) arena->failed = true;
}

void *arena_array(arena *arena, size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4) arena->failed = true;
    /* One spare byte at least, so that the address sanitizer sees an overrun. */
    const size_t taken = ROUND_UP(bytes + 1, LINE);
    /* Mapped room costs nothing until it is used. */
    const size_t wanted = MAX(taken, MAX(SMALL_SLAB, arena->total / 2));
    if (!arena->failed && taken > arena->room)
        arena->failed = !add_slab(arena, wanted + (wanted >= HUGE_PAGE / 2 ? ROOM_TO_GROW : 0));
    if (arena->failed) return NULL;

    char *items = arena->next;
    arena->next += taken;
    arena->room -= taken;
    arena->total += taken;
    advise_up_to(arena->slabs, arena->next);
    MARK(UNPOISON, arena->slabs, items, bytes);
    if (!arena->slabs->mapped) memset(items, 0, bytes);
    return items;
}

void *arena_grow(arena *arena, void *items, size_t count, size_t size)
{
    const bool full = count == 0 || (count >= FIRST_CAPACITY && (count & (count - 1)) == 0);
    if (!full) return items;
    void *larger = arena_array(arena, MAX(FIRST_CAPACITY, 2 * count), size);
    if (!larger) return items;
    return count ? memcpy(larger, items, count * size) : larger;
}

void *arena_copy(arena *arena, const void *items, size_t count, size_t size)
{
    void *copy = arena_array(arena, count, size);
    return copy && count ? memcpy(copy, items, count * size) : copy;
}

char *arena_string(arena *arena, const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = NEW(arena, char, size);
    return copy ? memcpy(copy, text, size) : NULL;
}

char *arena_format_list(arena *arena, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = NEW(arena, char, size);
    if (text) vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_format(arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_format_list(arena, format, arguments);
    va_end(arguments);
    return text;
}

void arena_release(arena *arena)
{
    arena_slab *slab = arena->slabs;
    *arena = (struct arena){0};
    while (slab) {
        const arena_slab gone = *slab;
        MARK(UNPOISON, &gone, slab, gone.size);
        if (gone.mapped)
            munmap(slab, gone.size);
        else
            free(slab);
        slab = gone.previous;
    }
}
