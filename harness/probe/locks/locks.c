#include "probe/locks/locks.h"

#include "probe/base/python.h"
#include "probe/locks/holdings.h"
#include "probe/locks/traffic.h"
#include "probe/recording/slots.h"
#include "probe/recording/stack.h"
#include "util/seeds.h"

/* The interpreter's own that take the GIL, and the first two of whoever asked. */
enum { FRAMES_TO_LIBRARY = 5 };

enum following locks_following;

/* See struct want. */
static _Thread_local uint64_t rest;
/* The lock that this thread's last act was to try. */
static _Thread_local const void *tried;

void locks_follow(enum following following)
{
    STORE(locks_following, following);
}

void locks_after_fork(void)
{
    locks_follow(FOLLOW_NOTHING);
}

static struct site find_site(void)
{
    struct stack stack = stack_capture(MAX_FRAMES);
    struct site site = {0};
    const struct module *callee = NULL;
    for (size_t i = 0; i < stack.count; i++) {
        const struct module *module = modules_find_loaded(stack.frames[i]);
        callee = module && module->kind == MODULE_INTERPRETER ? NULL : callee;
        if (!module || module->kind != MODULE_LIBRARY)
            continue;
        site.crossings += callee && callee != module;
        callee = callee || !site.hash ? module : NULL;
        site.hash = hash_mix(hash_mix(site.hash, module->name_hash), stack.frames[i] - module->base) | 1;
    }
    return site;
}

static struct site recall_site(uint64_t place)
{
    struct remembered_place *known;
    if (!holdings_recall(holdings_own(), place, &known))
        known->site = find_site();
    return known->site;
}

static uint64_t current_line(void)
{
    object *frame = py.PyEval_GetFrame();
    return frame ? (uint64_t)py.PyFrame_GetLineNumber(frame) : 0;
}

/* These let go of the GIL to wait. */
static bool is_pythons(enum wait_kind sort)
{
    return sort == WAIT_PYTHON_LOCK || sort == WAIT_PYTHON_RLOCK || sort == WAIT_PYMUTEX;
}

static struct site site_of(const struct want *want)
{
    bool holds_native = false;
    for (size_t i = 0; i < want->held_count; i++)
        holds_native |= !is_pythons(want->held[i].sort);
    if (want->wanted.sort == WAIT_GIL) {
        struct stack nearest = want->caller ? (struct stack){0} : stack_capture(FRAMES_TO_LIBRARY);
        struct site site = recall_site(want->caller + stack_hash(&nearest));
        /* An extension may be part of the executable. */
        site.hash |= holds_native;
        return site;
    }
    if (!want->held_count)
        return (struct site){0};
    if (want->wanted.sort == WAIT_PYTHON_LOCK || want->wanted.sort == WAIT_PYTHON_RLOCK)
        return (struct site){.hash = hash_mix(0, current_line()) | 1};
    struct site site = recall_site(want->caller);
    site.hash |= 1;
    return site;
}

static void pass_point(const struct holdings *holdings, bool in_python)
{
    const struct lane *lane = traffic_own_lane();
    if (lane && !holdings->count)
        rest = lane->locks_taken;
    traffic_pass_point(!holdings->count, in_python);
}

/* With `in_python`, the thread has the GIL and might let go of it here. */
static void want_lock(struct lock lock, uintptr_t caller, bool in_python, bool is_try)
{
    const struct holdings *holdings = holdings_own();
    if (!holdings || holdings_have(holdings, lock.address))
        return;
    bool can_stop = in_python || !self.holds_gil;
    if (can_stop)
        pass_point(holdings, in_python);
    struct want want = {lock, .caller = caller, .is_try = is_try, .rest = rest};
    for (size_t i = 0; i < holdings->count; i++)
        want.held[want.held_count++] = (struct lock){holdings->items[i].lock, holdings->items[i].sort};
    if (can_stop)
        want.site = site_of(&want);
    else
        want.held[want.held_count++] = (struct lock){NULL, WAIT_GIL};
    if (want.site.hash || !can_stop)
        edges_add(&want);
    if (want.site.hash)
        traffic_pass_site(&want, in_python);
}

static bool enter(void)
{
    if (self.busy || self.in_handler || self.role == ROLE_PROVOKER || self.role == ROLE_CHURN)
        return false;
    self.busy++;
    slots_own()->was_stopped = false;
    tried = NULL;
    return true;
}

void locks_want(enum wait_kind sort, const void *lock, uintptr_t caller)
{
    if (locks_following != FOLLOW_ORDER || (lock && lock == tried) || !enter())
        return;
    int saved = errno;
    bool in_python = is_pythons(sort) && (sort != WAIT_PYMUTEX || py.current_state());
    want_lock((struct lock){lock, sort}, caller, in_python, false);
    errno = saved;
    self.busy--;
}

/* With the GIL, to try first is how a thread rightly avoids waiting with it. */
void locks_try(enum wait_kind sort, const void *lock, uintptr_t caller)
{
    if (locks_following != FOLLOW_ORDER || self.holds_gil || !enter())
        return;
    int saved = errno;
    const struct holdings *holdings = holdings_own();
    if (holdings && holdings->count) {
        want_lock((struct lock){lock, sort}, caller, false, true);
        tried = lock;
    }
    errno = saved;
    self.busy--;
}

void locks_take(enum wait_kind sort, const void *lock, uintptr_t caller)
{
    if (!enter())
        return;
    struct lane *lane = traffic_own_lane();
    if (lane)
        lane->locks_taken++;
    holdings_add(sort, lock, caller ? caller : current_line());
    self.busy--;
}

void locks_release(const void *lock)
{
    if (!enter())
        return;
    holdings_remove(lock);
    self.busy--;
}

/* The interpreter may itself switch threads at both events, so a callback is as good as a wait for the GIL.
 */
static int on_profile_event(UNUSED object *data, void *frame, int event, UNUSED object *argument)
{
    if (locks_following != FOLLOW_ORDER || self.immune ||
        (event != PYTHON_EVENT_CALL && event != PYTHON_EVENT_C_RETURN) || !enter())
        return 0;
    const struct holdings *holdings = holdings_own();
    if (event == PYTHON_EVENT_CALL)
        want_lock((struct lock){NULL, WAIT_GIL}, (uintptr_t)py.PyFrame_GetLineNumber(frame) + 1, true, false);
    else if (holdings)
        pass_point(holdings, true);
    self.busy--;
    return 0;
}

void locks_watch_calls(void)
{
    if (locks_following == FOLLOW_ORDER)
        py.PyEval_SetProfile(on_profile_event, NULL);
}
