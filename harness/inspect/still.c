#include "inspect/still.h"

void still_free(struct still *still)
{
    list_foreach (thread, still->threads) {
        native_stack_free(&thread->native);
        python_stack_free(&thread->python);
        g_free(thread);
    }
    g_free(still->threads.items);
    objects_free(&still->unchecked);
    *still = (struct still){still->target, still->libraries, .python = still->python};
}

struct still_thread *still_thread_numbered(const struct still *still, int own_tid)
{
    list_foreach (thread, still->threads)
        if (thread->is->own_tid == own_tid)
            return thread;
    return NULL;
}

struct still_thread *still_thread_of(const struct still *still, uint64_t handle)
{
    /* What a handle points to begins with its own address. */
    if (!handle || target_word(still->target, handle) != handle)
        return NULL;
    return still_thread_numbered(still, target_int(still->target, handle + CPU_HANDLE_TO_TID));
}

#define LIMIT_ROW(limit, name, value, what, words) [limit] = {what, words, value},

void still_reach(struct still *still, enum inspection_limit limit)
{
    static const struct {
        const char *what, *words;
        int value;
    } limits[] = {INSPECTION_LIMITS(LIMIT_ROW)};
    unchecked_add(&still->unchecked, limits[limit].what, limits[limit].words, limits[limit].value);
}
