#include "probe/hooks/direct_calls.h"

#include "probe/base/cpu.h"
#include "probe/base/python.h"
#include "probe/hooks/redirect.h"
#include "probe/recording/modules.h"

enum { PLACES_TO_TRY = 256, PLACE_SPACING = 4 << 20, MOST_DETOURS = 128 };

/* A call can't reach as far as the probe, so it goes by way of a jump near its own file. */
static struct detour {
    uintptr_t function, stub;
} detours[MOST_DETOURS];
static size_t detour_count;
static char *stubs;

static char *map_near(uintptr_t start, uintptr_t end)
{
    size_t size = (size_t)MOST_DETOURS * CPU_FAR_JUMP_SIZE;
    for (uintptr_t tried = 1; tried <= PLACES_TO_TRY; tried++) {
        uintptr_t distance = tried * PLACE_SPACING,
                  wanted = start > distance ? start - distance : end + distance;
        wanted &= ~((uintptr_t)getpagesize() - 1);
        char *place = libc()->mmap((void *)wanted, size, PROT_READ | PROT_WRITE | PROT_EXEC,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if ((uintptr_t)place == wanted)
            return place;
        if (place != MAP_FAILED)
            libc()->munmap(place, size);
    }
    return NULL;
}

static void add_detour(const char *name, void *hook)
{
    uintptr_t function = (uintptr_t)python_symbol(name);
    char *stub = stubs + detour_count * CPU_FAR_JUMP_SIZE;
    if (function && detour_count < MOST_DETOURS) {
        cpu_write_far_jump(stub, (uintptr_t)hook);
        detours[detour_count++] = (struct detour){function, (uintptr_t)stub};
    }
}

/* Other bytes may look like a call, but hardly like one of just these functions. */
static bool redirect_range(const struct module *range)
{
    uintptr_t page = range->start & ~((uintptr_t)getpagesize() - 1);
    if (mprotect((void *)page, range->end - page, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    for (uintptr_t at = range->start; at + CPU_NEAR_CALL_SIZE <= range->end; at++) {
        uintptr_t target = cpu_near_target(at);
        for (size_t i = 0; target && i < detour_count; i++)
            if (target == detours[i].function)
                cpu_set_near_target(at, detours[i].stub);
    }
    return mprotect((void *)page, range->end - page, PROT_READ | PROT_EXEC) == 0;
}

void direct_calls_redirect(void)
{
    const struct module *whole = modules_find((uintptr_t)py.PyEval_SaveThread);
    if (!whole || !whole->is_split)
        return;
    bool ok = CPU_CAN_STEP && (stubs = map_near(whole->start, whole->end));
    if (ok)
        redirect_each_python_hook(add_detour);
    for (const struct module *module = NULL; ok && (module = modules_next(module));)
        if (module != whole && module->path == whole->path)
            ok = redirect_range(module);
    if (!ok)
        probe_note_limit(LIMIT_DIRECT_CALLS);
}
