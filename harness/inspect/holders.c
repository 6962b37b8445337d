#include "inspect/holders.h"

enum { WORD = sizeof(uint64_t), GUARDED_WORDS = 8, CALLERS_SEARCHED = 3 };
enum fit { FIT_NONE = 0, FIT_LIBRARY = 1, FIT_POINTER = 2, FIT_FUNCTION = 4 };

/* The code that wants a lock. */
struct site {
    const struct still_thread *waiter;
    size_t at;
    const struct library *library;
    struct frame *frame;
};

static void site_free(struct site *site)
{
    object_free(site->frame);
}

static struct site find_site(const struct still_thread *waiter)
{
    const char *const *primitives = WORDS("PyThread_acquire", "PyMutex_", "ParkingLot_", "PySemaphore_");
    const struct native_stack *stack = &waiter->native;
    bool follows_unnamed = false;
    for (size_t at = native_stack_caller(stack); at < stack->count; at++) {
        struct site site = {waiter, at, stack->frames[at].library, native_frame_describe(&stack->frames[at])};
        const char *function = frame_function(site.frame);
        if (native_stack_kind(stack, at) != MODULE_INTERPRETER)
            return site;
        if (*function && !text_has_any(function, primitives)) {
            /* It is then only a caller of the code that wants the lock, and one that any thread may have. */
            if (follows_unnamed || strstr(function, "_PyEval_EvalFrame"))
                text_set(&site.frame->function, NULL);
            return site;
        }
        follows_unnamed = !*function;
        site_free(&site);
    }
    return (struct site){0};
}

static enum fit fit_of_frames(const struct site *site, const struct still_thread *other)
{
    /* Every thread is in the interpreter, but these keep its list of threads locked while they allocate. */
    const char *const *lockers = WORDS("_PyThread_CurrentFrames", "_PyThread_CurrentExceptions");
    enum fit fit = FIT_NONE;
    for (size_t at = other == site->waiter ? site->at + 1 : 0; at < other->native.count; at++) {
        if (other->native.frames[at].library != site->library)
            continue;
        AUTO_OBJECT struct frame *frame = native_frame_describe(&other->native.frames[at]);
        if (frame->function && text_equals(frame->function, site->frame->function))
            return FIT_FUNCTION;
        if (site->library->kind == MODULE_LIBRARY ? other != site->waiter
                                                  : g_strv_contains(lockers, frame_function(frame)))
            fit = FIT_LIBRARY;
    }
    return fit;
}

/* What has both locks in it, such as an array of them, says nothing of which is held. */
static bool leads_to(struct target *target, uint64_t pointer, uint64_t lock, uint64_t own_lock)
{
    uint64_t words[GUARDED_WORDS] = {0};
    bool has_lock = lock - pointer < sizeof words, has_own = own_lock - pointer < sizeof words;
    target_read_some(target, pointer, words, sizeof words);
    for (size_t i = 0; i < GUARDED_WORDS; i++) {
        has_lock |= words[i] == lock;
        has_own |= words[i] == own_lock;
    }
    return has_lock && !has_own;
}

/* Code that is to release a lock must keep a pointer to it, or to what it guards. */
static bool keeps_pointer(const struct still *still, const struct still_thread *other, uint64_t lock)
{
    AUTO(site) own = find_site(other);
    if (!own.library || other->wait == WAIT_GIL)
        return false;
    uint64_t end = other->native.frames[MIN(own.at + CALLERS_SEARCHED, other->native.count - 1)].address + 1;
    AUTO(numbers) words = native_stack_words(still->target, &other->is->cpu);
    for (size_t i = 0; i < words.count && (uint64_t)words.items[i] != end; i++)
        if (leads_to(still->target, (uint64_t)words.items[i], lock, other->object))
            return true;
    return false;
}

static bool is_stuck(const struct still_thread *thread)
{
    return thread->wait == WAIT_GIL || thread->owner ||
           (thread->wants_lock && thread->activity == ACTIVITY_BLOCKED);
}

static bool has_ownerless_wait(const struct still_thread *thread)
{
    bool records_owner = thread->wait == WAIT_MUTEX || thread->wait == WAIT_LOADER || thread->is_python_lock;
    return thread->activity == ACTIVITY_BLOCKED && !records_owner &&
           (!thread->owner || thread->is_owner_inferred);
}

/* A lock that Python code takes can be held by a thread whose native stack shows nothing of it. */
static bool is_taken_from_python(const struct site *site)
{
    const struct native_stack *stack = &site->waiter->native;
    for (size_t at = site->at; at < stack->count && stack->frames[at].library == site->library; at++) {
        AUTO_OBJECT struct frame *frame = native_frame_describe(&stack->frames[at]);
        if (strstr(frame_function(frame), "_enter") || g_str_has_suffix(frame_function(frame), "acquire"))
            return true;
    }
    return false;
}

/* Whether a thread that may yet go on is in the library, and so may be the holder. */
static bool is_in_use(const struct still *still, const struct site *site)
{
    list_foreach (thread, still->threads) {
        if (thread->wait == WAIT_GIL ? site->waiter == still->gil_holder
                                     : thread->wants_lock && has_ownerless_wait(thread))
            continue;
        bool is_inside = !thread->native.is_whole;
        for (size_t at = 0; at < thread->native.count; at++)
            is_inside |= thread->native.frames[at].library == site->library;
        if (is_inside)
            return true;
    }
    return false;
}

static struct still_thread *infer_holder(const struct still *still, const struct still_thread *waiter,
                                         bool is_standstill)
{
    AUTO(site) site = find_site(waiter);
    if (!site.library || (!is_standstill && (is_in_use(still, &site) || is_taken_from_python(&site))))
        return NULL;
    unsigned best = FIT_NONE;
    struct still_thread *holder = NULL;
    list_foreach (other, still->threads) {
        if (other != waiter && (!is_stuck(other) || other->object == waiter->object))
            continue;
        unsigned fit = fit_of_frames(&site, other);
        if (fit && other != waiter && keeps_pointer(still, other, waiter->object))
            fit |= FIT_POINTER;
        holder = fit > best ? other : fit == best ? NULL : holder;
        best = MAX(best, fit);
    }
    unsigned least = is_standstill                 ? FIT_LIBRARY
                     : waiter == still->gil_holder ? FIT_FUNCTION
                                                   : FIT_FUNCTION | FIT_POINTER;
    return best >= least ? holder : NULL;
}

/* A whole pool may queue for one lock, and the answer is the same for each. */
static const struct still_thread *find_alike(const struct still *still, const struct still_thread *waiter)
{
    for (struct still_thread **other = still->threads.items; *other != waiter; other++)
        if ((*other)->object == waiter->object && (*other)->native.count == waiter->native.count &&
            (*other)->wait == waiter->wait && waiter != still->gil_holder && *other != still->gil_holder)
            return *other;
    return NULL;
}

void holders_infer(struct still *still, bool is_standstill)
{
    list_foreach (thread, still->threads) {
        /* With the GIL, a thread does not wait for work, so what it waits on serves as a lock. */
        bool wants_lock = thread->wants_lock || (is_standstill && thread == still->gil_holder);
        if (!wants_lock || !has_ownerless_wait(thread))
            continue;
        const struct still_thread *alike = find_alike(still, thread);
        thread->owner = alike ? alike->owner : infer_holder(still, thread, is_standstill);
        thread->is_owner_inferred = thread->owner;
    }
}
