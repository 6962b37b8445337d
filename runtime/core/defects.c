#include "core/defects.h"

#include <string.h>

static const struct {
    const char *name;
    unsigned implies;
} defects[DEFECT_COUNT] = {
    [DEFECT_UNLOCKED_DELETER] = {"unlocked-deleter", 0},
    [DEFECT_WORKER_ABORT] = {"worker-abort", 0},
    [DEFECT_STALE_THREAD_STATE] = {"stale-thread-state", 0},
    [DEFECT_STALE_SCALES] = {"stale-scales", 0},
    [DEFECT_REFRESH_ALL] = {"refresh-all", 0},
    /* This wrong fix was tried in a runtime whose scheduler aborted when memory ran out. */
    [DEFECT_REFRESH_MOST] = {"refresh-most", 1U << DEFECT_WORKER_ABORT},
    [DEFECT_UNLOCKED_GRADIENT] = {"unlocked-gradient", 0},
    [DEFECT_SHARED_STAGING] = {"shared-staging", 0},
    [DEFECT_KEPT_VIEW] = {"kept-view", 0},
    [DEFECT_BORROWED_SELF] = {"borrowed-self", 0},
    [DEFECT_UNWRITTEN_TAIL] = {"unwritten-tail", 0},
};

static unsigned selected;

static unsigned switches_named(const char *name, size_t length)
{
    for (int i = 0; i < DEFECT_COUNT; i++)
        if (strlen(defects[i].name) == length && memcmp(defects[i].name, name, length) == 0)
            return 1U << i | defects[i].implies;
    return 0;
}

bool defects_select(const char *list, struct error *error)
{
    unsigned wanted = 0;
    while (list && *(list += strspn(list, ", "))) {
        size_t length = strcspn(list, ", ");
        unsigned switches = switches_named(list, length);
        if (!switches)
            return error_set(error, ERROR_VALUE, "unknown defect \"%.*s\"", (int)length, list);
        wanted |= switches;
        list += length;
    }
    selected = wanted;
    return true;
}

bool defect_is_on(enum defect defect)
{
    return selected >> defect & 1U;
}

const char *defect_name(enum defect defect)
{
    return defects[defect].name;
}
