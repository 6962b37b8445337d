#include "python/gil.h"

#include <pthread.h>
#include <stdatomic.h>

#include "core/defects.h"

static pthread_t import_thread;
static PyThreadState *import_state;
static struct deferred *_Atomic waiting;

void gil_note_import(void)
{
    import_thread = pthread_self();
    import_state = PyThreadState_Get();
}

bool gil_acquire(struct gil_hold *hold)
{
    PyThreadState *current = PyGILState_GetThisThreadState();
    *hold = (struct gil_hold){0};
    if (!current)
        return false;

    /* The mistake: a thread's state is taken to last as long as the thread, so any other current
     * state must mean that another thread has the GIL. */
    bool cached = defect_is_on(DEFECT_STALE_THREAD_STATE) && pthread_equal(pthread_self(), import_thread);
    if (cached && current != import_state) {
        PyEval_AcquireThread(import_state);
        hold->acquired = import_state;
    } else {
        hold->previous = PyGILState_Ensure();
    }
    return true;
}

void gil_release(const struct gil_hold *hold)
{
    if (hold->acquired)
        PyEval_ReleaseThread(hold->acquired);
    else
        PyGILState_Release(hold->previous);
}

void gil_defer(struct deferred *deferred)
{
    deferred->next = atomic_load(&waiting);
    while (!atomic_compare_exchange_weak(&waiting, &deferred->next, deferred))
        continue;
}

void gil_run_deferred(void)
{
    if (!atomic_load(&waiting))
        return;
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    for (struct deferred *next = atomic_exchange(&waiting, NULL); next;) {
        struct deferred deferred = *next; /* running it frees the record */
        deferred.run(deferred.argument);
        next = deferred.next;
    }
    PyErr_Restore(type, value, traceback);
}
