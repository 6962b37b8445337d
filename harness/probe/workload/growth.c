#include "probe/workload/growth.h"

#include "probe/base/python.h"
#include "probe/recording/evidence.h"

enum { ENOUGH_PASSES = 32 };

/* mallinfo2 came with glibc 2.33, so it is looked up, and its result described here. */
struct heap_figures {
    size_t arena, free_chunks, fast_chunks, mappings, mapped, unused, fast_bytes, in_use, free_bytes, top;
};

static uint64_t malloc_bytes(void)
{
    struct heap_figures (*measure)(void) = libc_lookup(RTLD_DEFAULT, "mallinfo2");
    struct heap_figures figures = measure ? measure() : (struct heap_figures){0};
    return figures.in_use + figures.mapped;
}

static uint64_t python_blocks(void)
{
    object *count = python_call_in("sys", "getallocatedblocks", "()");
    uint64_t blocks = count ? (uint64_t)py.PyLong_AsLongLong(count) : 0;
    python_discard(count);
    return blocks;
}

static uint64_t mapped_bytes(void)
{
    char text[256], *field = libc_read_text("/proc/self/statm", text, sizeof text);
    uint64_t pages = 0;
    for (int i = 0; i < 6; i++)
        pages = strtoull(field, &field, 10);
    return pages * (uint64_t)getpagesize();
}

bool growth_needs_more(int64_t steps, int64_t pass_length, double seconds)
{
    int64_t enough = ENOUGH_PASSES * pass_length;
    if (steps >= enough)
        return false;
    bool soon = seconds / (double)steps * (double)enough < MAX_GROWTH_SECONDS;
    if (!soon)
        probe_note_limit(LIMIT_GROWTH_SECONDS);
    return soon;
}

void growth_sample(int64_t steps, int64_t pass_length)
{
    int64_t passes = steps / pass_length;
    if (steps % pass_length || passes < 4 || passes & (passes - 1))
        return;
    /* What the imports left need not be searched for cycles each time. */
    if (passes == 4)
        python_discard(python_call_in("gc", "freeze", "()"));
    /* The method cache keeps thousands of attribute names alive, the probe's own among them. */
    python_discard(
        python_call_in("sys", py.minor_version >= 13 ? "_clear_internal_caches" : "_clear_type_cache", "()"));
    python_discard(python_call_in("gc", "collect", "()"));
    evidence_write(RECORD_MEMORY, .as.memory = {.steps = (uint64_t)steps,
                                                .malloc_bytes = malloc_bytes(),
                                                .python_blocks = python_blocks(),
                                                .mapped_bytes = mapped_bytes()});
}
