#include "probe/features/schedule.h"

#include <sched.h>

#include "probe/features/gil.h"
#include "probe/features/token.h"
#include "util/clock.h"
#include "util/seeds.h"

#define LONGEST_DELAY 100e-6
/* Each switch makes the next less likely, so that a step of a million calls still ends. */
#define SWITCHES_TO_HALVE_CHANCE 16.0

static enum schedule mode;
static double chance;

static _Thread_local struct {
    bool inside;
    double switches;
} own;

void schedule_prepare(void)
{
    self.random = probe.instructions.seed;
    if (probe.instructions.switch_interval > 0)
        python_discard(python_call_in("sys", "setswitchinterval", "(d)", probe.instructions.switch_interval));
}

void schedule_begin(void)
{
    static const double chances[] = {0.5, 0.25, 0.1, 0.03};
    chance = chances[hash_mix(probe.instructions.seed, 1) % COUNT_OF(chances)];
    if (probe.instructions.schedule == SCHEDULE_SERIAL)
        token_begin();
    STORE(mode, probe.instructions.schedule);
}

void schedule_forget(void)
{
    STORE(mode, SCHEDULE_PLAIN);
    token_forget();
}

void schedule_after_fork(void)
{
    mode = SCHEDULE_PLAIN;
}

static bool wants_switch(void)
{
    if (own.inside || self.busy || (mode != SCHEDULE_DELAYS && mode != SCHEDULE_SERIAL))
        return false;
    if (mode == SCHEDULE_SERIAL ? !token_has_seat() : self.role == ROLE_CHURN)
        return false;
    if (mode == SCHEDULE_SERIAL && token_was_lost())
        return true;
    if (random_share(&self.random) * (1 + own.switches / SWITCHES_TO_HALVE_CHANCE) >= chance)
        return false;
    own.switches += self.role == ROLE_INFERENCE || own.switches < 64 * SWITCHES_TO_HALVE_CHANCE;
    return true;
}

static void switch_now(void)
{
    if (mode == SCHEDULE_SERIAL)
        token_pass();
    else if (random_below(&self.random, 2))
        sched_yield();
    else
        clock_sleep(random_share(&self.random) * LONGEST_DELAY);
}

void schedule_before_gil(void)
{
    if (mode == SCHEDULE_SERIAL && !own.inside)
        token_note_progress();
    if (wants_switch())
        switch_now();
}

bool schedule_let_others_run(void)
{
    /* The others could not run without the GIL. */
    return token_has_seat() && !self.busy && !gil_is_held() && token_pass_blocked();
}

static void maybe_switch_with_gil(void)
{
    if (!wants_switch())
        return;
    own.inside = true;
    python_without_gil(switch_now);
    own.inside = false;
}

/* The interpreter may itself switch threads at both of these events, so no impossible order is made. */
static int on_profile_event(UNUSED object *data, UNUSED void *frame, int event, UNUSED object *argument)
{
    if (event == PYTHON_EVENT_CALL || event == PYTHON_EVENT_C_RETURN)
        maybe_switch_with_gil();
    return 0;
}

void schedule_watch_calls(void)
{
    if ((probe.instructions.schedule == SCHEDULE_DELAYS || probe.instructions.schedule == SCHEDULE_SERIAL) &&
        probe.instructions.inference_threads + probe.instructions.churn_threads > 1)
        py.PyEval_SetProfile(on_profile_event, NULL);
}

void schedule_begin_step(void)
{
    own.switches = 0;
    maybe_switch_with_gil();
}
