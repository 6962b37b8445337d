#include "probe/workload/growth.h"

#include <malloc.h>

#include "probe/base/python.h"
#include "probe/recording/evidence.h"

enum { ENOUGH_PASSES = 32, SAMPLE_BLOCK = 64 << 10 };

/* Not mallinfo2, which glibc lacks before 2.33. This one wraps at 4 GiB. It is looked up, since newer headers
 * deprecate it. */
static uint32_t wrapped_malloc_bytes(void)
{
    struct mallinfo (*measure)(void) = libc_lookup(RTLD_DEFAULT, "mallinfo");
    struct mallinfo figures = measure ? measure() : (struct mallinfo){0};
    return (uint32_t)figures.uordblks + (uint32_t)figures.hblkhd;
}

static void check_malloc_is_measured(void)
{
    uint32_t before = wrapped_malloc_bytes();
    self.busy++;
    void *volatile block = malloc(SAMPLE_BLOCK);
    if (block && wrapped_malloc_bytes() == before)
        probe_note_limit(LIMIT_MALLOC_UNMEASURED);
    free(block);
    self.busy--;
}

/* Only its changes are exact. One of over 2 GiB is misread, and then shows in the mapped bytes. */
static uint64_t malloc_bytes(void)
{
    static uint64_t total = UINT64_C(1) << 40;
    return total += (uint64_t)(int32_t)(wrapped_malloc_bytes() - (uint32_t)total);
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
    if (passes == ENOUGH_PASSES)
        check_malloc_is_measured();
    python_clear_caches();
    python_discard(python_call_in("gc", "collect", "()"));
    evidence_write(RECORD_MEMORY, .as.memory = {.steps = (uint64_t)steps,
                                                .malloc_bytes = malloc_bytes(),
                                                .python_blocks = python_blocks(),
                                                .mapped_bytes = mapped_bytes()});
}
