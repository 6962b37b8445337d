/* gil.h: who holds the GIL, who waits for it, and who gave it up. Safe in hooks and signal handlers. */
#ifndef GILROY_PROBE_FEATURES_GIL_H
#define GILROY_PROBE_FEATURES_GIL_H

#include "probe/base/python.h"

/* Needs the GIL, once, before other threads start. */
void gil_calibrate(void);

/* From `self` to the interpreter's thread-local pointer to the attached state. 0 where it is not needed. */
extern __attribute__((visibility("hidden"))) ptrdiff_t gil_state_distance;

static inline bool gil_state_is_attached(void)
{
    return *(void **)((uintptr_t)&self + gil_state_distance);
}

/* The common case of gil_is_held, with no call. */
static inline bool gil_is_surely_held(void)
{
    return LIKELY(self.holds_gil) || (gil_state_distance && gil_state_is_attached());
}

/* On a free-threaded build: whether the thread is attached. True while the interpreter starts or ends. */
bool gil_is_held(void);
/* For a thread that lacks the GIL. Writes a RECORD_RELEASE where it is known who released it. */
enum gil_history gil_record_history(void);

/* Called before any mutex is locked. Returns whether it is the GIL's own. */
bool gil_before_mutex(pthread_mutex_t *mutex);
/* Whether it is that one, or the other that the GIL is made of. */
bool gil_has_mutex(const pthread_mutex_t *mutex);

/* Extensions' releases, which nest with their takings. `final` is one that no taking will match. */
void gil_note_release(uintptr_t caller, bool final);
void gil_note_restore(void);
/* From now on a release is kept with a few frames, since the nearest is often a mere wrapper. */
void gil_trace_releases(void);

#endif
